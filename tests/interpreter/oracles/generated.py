"""Random programs: arithmetic of every type, in loops, switches and calls, with arrays and LDS.

They have no undefined behaviour and no race, and no integer depends on the bits of a NaN.
"""

import random
from dataclasses import dataclass, replace

import numpy as np

from tests.interpreter.oracles import values
from tests.interpreter.oracles.model import GROUP_SIZE, Kernel, Program, Result

_INTEGERS = ("u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64")
_FLOATS = ("f16", "f32", "f64")
_TYPES = _INTEGERS + _FLOATS
_INTEGER_FORMS = (
    *("{0} + {1}", "{0} - {1}", "{0} * {1}", "{0} & {1}", "{0} | {1}", "{0} ^ {1}", "~{0}"),
    *("{0} * {1} + {2}", "shl({0}, {1})", "shr({0}, {1})", "rotated({0}, {1})", "min({0}, {1})"),
    *("max({0}, {1})", "add_sat({0}, {1})", "sub_sat({0}, {1})", "ones({0})", "reversed({0})"),
    "leading_zeros({0}, 64)",
)
_FLOAT_FORMS = (
    *("{0} + {1}", "{0} - {1}", "{0} * {1}", "fused({0}, {1}, {2})", "-{0}", "magnitude({0})"),
    *("min({0}, {1})", "max({0}, {1})", "rounded_down({0})", "rounded_even({0})"),
)
_CONSTANTS = (0, 1, 2, 7, 16, 24, 64, 65, 255, -1, -16, -17, 0x7FFF, 0xFF00, 0x12345678)
_FLOAT_CONSTANTS = (0.5, 1.0, -1.0, 2.0, -4.0, 0.3, 17.25)
_ATOMICS = ("add", "sub", "xor", "or", "and", "min", "max")
_GROUPS = 4
_STATEMENTS = 14
_KERNELS = 2


@dataclass(frozen=True)
class _Scope:
    variables: dict[str, str]
    """The type of each variable, by name. Those that start with `s` are uniform at first."""
    functions: tuple[str, ...] = ()
    depth: int = 0
    in_loop: bool = False

    def only_uniform(self):
        uniform = {name: kind for name, kind in self.variables.items() if name.startswith("s")}
        return replace(self, variables=uniform or self.variables)


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def expression(self, scope, kind, depth=2):
        choose, chance = self.random.choice, self.random.random()
        if depth == 0:
            return self._leaf(scope, kind)
        if chance < 0.12:
            first, second = (self.expression(scope, kind, depth - 1) for _ in range(2))
            return f"({self.condition(scope, depth - 1)} ? {first} : {second})"
        if chance < 0.3:
            return self._cast(
                self.expression(scope, other := choose(_TYPES), depth - 1), other, kind
            )
        operands = [self.expression(scope, kind, self.random.randrange(depth)) for _ in range(3)]
        if chance < 0.33 and kind not in ("u64", "i64"):
            form = (
                "{0} / {1}"
                if kind in _FLOATS
                else choose(["{0} / divisor({1})", "{0} % divisor({1})"])
            )
        else:
            form = choose(_FLOAT_FORMS if kind in _FLOATS else _INTEGER_FORMS)
        if kind == "u32":
            # For gfx803, LLVM 22 at times leaves the clamp out of an unsigned sum or difference.
            form = form.replace("_sat(", "_sat<i32>(")
        return f"{kind}({form.format(*operands)})"

    def _leaf(self, scope, kind):
        choose = self.random.choice
        if self.random.random() < 0.2:
            return f"{kind}({choose(_FLOAT_CONSTANTS if kind in _FLOATS else _CONSTANTS)})"
        alike = [name for name, other in scope.variables.items() if other == kind]
        name = choose(alike or list(scope.variables))
        return self._cast(name, scope.variables[name], kind)

    def _cast(self, code, source, kind):
        if source in _FLOATS and kind in _INTEGERS:
            return f"{kind}(whole({code}))"
        if source in _INTEGERS and kind in _FLOATS:
            return f"{kind}(i8({code}))"
        return f"{kind}({code})"

    def condition(self, scope, depth=1):
        choose = self.random.choice
        if self.random.random() < 0.3:
            scope = scope.only_uniform()
        if self.random.random() < 0.3:
            return f"({self.expression(scope, 'u32', depth)} & {1 << self.random.randrange(8)})"
        if depth and self.random.random() < 0.2:
            return f"({self.condition(scope, 0)} {choose(['&&', '||'])} {self.condition(scope, 0)})"
        kind, relation = choose(_TYPES), choose(["<", "<=", ">", ">=", "<", ">", "!=", "=="])
        return f"({self.expression(scope, kind, depth)} {relation} {self._leaf(scope, kind)})"

    def block(self, scope, count):
        return "\n".join(self._statement(scope) for _ in range(count))

    def _statement(self, scope):
        kinds = [self._assignment] * 4 + [self._array]
        if scope.depth < 2:
            kinds += [self._branch, self._branch, self._loop, self._switch]
        if scope.functions:
            kinds.append(self._call)
        if scope.in_loop:
            kinds += [self._jump] * 2
        return self.random.choice(kinds)(scope)

    def _inner(self, scope, **changes):
        inner = replace(scope, depth=scope.depth + 1, **changes)
        return self.block(inner, self.random.randint(1, 3))

    def _assignment(self, scope):
        name = self.random.choice(list(scope.variables))
        kind = scope.variables[name]
        value = self.expression(scope.only_uniform() if name.startswith("s") else scope, kind)
        # Keeping the old value lets every earlier fault reach a result.
        return f"{name} {'+' if kind in _FLOATS else self.random.choice('+-^')}= {value};"

    def _index(self, scope):
        return self.expression(self.random.choice([scope, scope.only_uniform()]), "u32", 1)

    def _array(self, scope):
        array, size = self.random.choice([("few", 8), ("many", 67)])
        if self.random.random() < 0.5:
            return f"{array}[{self._index(scope)} % {size}] += {self.expression(scope, 'u32', 1)};"
        return f"v_u32 += {array}[{self._index(scope)} % {size}];"

    def _branch(self, scope):
        first, second = self._inner(scope), self._inner(scope)
        return f"if {self.condition(scope)} {{\n{first}\n}} else {{\n{second}\n}}"

    def _loop(self, scope):
        turn, body = f"turn{scope.depth}", self._inner(scope, in_loop=True)
        start = f"for (u32 {turn} = {self._index(scope)} % 5; {turn}; {turn}--)"
        return f"#pragma nounroll\n{start} {{\n{body}\n}}"

    def _switch(self, scope):
        endings = ("break;", "break;", "")
        cases = (
            f"case {label}: {{\n{self._inner(scope)}\n}} {self.random.choice(endings)}"
            for label in self.random.sample(range(5), 3)
        )
        return f"switch ({self._index(scope)} % 5) {{\n" + "\n".join(cases) + "\n}"

    def _jump(self, scope):
        return f"if {self.condition(scope)} {self.random.choice(['break', 'continue'])};"

    def _call(self, scope):
        first, second = (self.random.choice(scope.functions) for _ in range(2))
        callee = self.random.choice([first, f"({self.condition(scope, 0)} ? {first} : {second})"])
        arguments = (self.expression(scope, kind, 1) for kind in ("u32", "i64", "f32"))
        return f"v_u64 += {callee}({', '.join(arguments)}, many);"

    def function(self, name):
        scope = _Scope({"v_u32": "u32", "v_i64": "i64", "v_f32": "f32"}, depth=1)
        return f"""NOINLINE u64 {name}(u32 v_u32, i64 v_i64, f32 v_f32, u16 *many) {{
            u32 few[8] = {{v_u32, 3}};
            {self.block(scope, 3)}
            return v_u32 + v_i64 + whole(v_f32) + few[v_u32 % 8];
        }}"""

    def exchange(self, scope):
        """Return statements in which work-items swap data. The whole group must run them."""
        value, other = self.expression(scope, "u32", 1), self.expression(scope, "u32", 1)
        counter = self.random.choice(["lds", "counters"])
        place = self.random.choice(["0", f"{other} % 4"])
        atomic = f"__atomic_fetch_{self.random.choice(_ATOMICS)}"
        return self.random.choice(
            [
                f"v_u32 += shuffled({value}, lane_id() & 32 | {other} & 31);",
                f"s_u64 += ballot({self.condition(scope)});",
                f"""lds[local_id()] = {value}; barrier();
                v_u32 ^= lds[{other} % {GROUP_SIZE}]; barrier();""",
                f"""{counter}[local_id()] = v_u32; barrier();
                if {self.condition(scope)} {atomic}({counter} + {place}, {value}, __ATOMIC_RELAXED);
                barrier(); v_i32 += {counter}[local_id() % 4]; barrier();""",
            ]
        )


def _kernel(name):
    writer = _Writer(name)
    functions = tuple(f"{name}_function{number}" for number in range(2))
    variables = {f"{unit}_{kind}": kind for unit in "vs" for kind in _TYPES}
    scope = _Scope(variables, functions)
    lines = [
        f"SHARED u32 lds[{GROUP_SIZE}];",
        f"u32 *counters = (u32 *)work + group_id() * {GROUP_SIZE};",
        f"const u64 *first = inputs + group_id() * {GROUP_SIZE * len(_TYPES)};",
    ]
    for column, kind in enumerate(_TYPES):
        lines.append(f"{kind} v_{kind} = as<{kind}>(in[{column}]);")
        lines.append(f"{kind} s_{kind} = as<{kind}>(first[{column}]);")
    lines += [
        "u32 few[8] = {v_u32, s_u32, 5}; u16 many[67];",
        "for (u32 index = 0; index < 67; index++) many[index] = v_u16 + index;",
    ]
    for _ in range(_STATEMENTS // 2):
        lines += [writer.block(scope, 2), writer.exchange(scope)]
    lines += [
        "for (u32 index = 0; index < 67; index++)",
        "    v_u64 += 2 * v_u64 + many[index] + few[index % 8];",
        *(f"put(out + {slot}, {variable});" for slot, variable in enumerate(variables)),
    ]
    numbers, items = values.generator(name), _GROUPS * GROUP_SIZE
    columns = [values.operands(numbers, kind, items, "moderate")[:, 0] for kind in _TYPES]
    return Kernel(
        name,
        body="\n".join(lines),
        inputs=np.column_stack(columns),
        results=tuple(Result(variable, kind) for variable, kind in variables.items()),
        functions="\n".join(writer.function(function) for function in functions),
    )


def program(seed):
    """The seed also chooses how hard the compiler optimises, and how it combines atomics."""
    level = ("-O2", "-O3", "-O1", "-Os")[seed % 4]
    strategy = ("DPP", "Iterative", "None")[seed % 3]
    return Program(
        f"generated-{seed}",
        tuple(_kernel(f"generated_{seed}_{number}") for number in range(_KERNELS)),
        options=(level, "-mllvm", f"-amdgpu-atomic-optimizer-strategy={strategy}"),
        depends_on_wave=True,
    )
