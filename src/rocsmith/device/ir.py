"""Rewriting a kernel's amdgcn IR as x86-64 IR. LLVM gives the instructions their meaning.

Only what belongs to the GPU is replaced: address spaces, intrinsics and the way a kernel is called.
"""

import functools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from rocsmith.device.kernels import Kernel
from rocsmith.knowledge import known

_LDS_MARGIN = 1 << 16
"""As in accesses.c. An access that strays less far does not land in another array."""
_LDS, _SHARED = 1, 2
"""The kinds LDS and DEVICE_VARIABLE of a Region."""
_NAME = r'@(?:"[^"]*"|[\w.$-]+)'
_VARIABLE = re.compile(rf"^({_NAME}) = ([^\n@]*?)\b(?:global|constant) (.*)$", re.MULTILINE)
_INTRINSIC = re.compile(r"^declare (.*) @llvm\.amdgcn\.([\w.]+)\((.*)\).*$", re.MULTILINE)
_ASSEMBLY = re.compile(r'(?:tail )?call (\S+)[^\n@"]* asm [^"]*"([^"]*)".*')
_PASSES_THROUGH = re.compile(
    r'(?:tail )?call [^\n@"]* asm [^"]*"(?:; [^"\\]*)?", "=[vs],0"\((.*?)\).*'
)
_ONLY_WAITS = re.compile(r"(?:\s|\\0[9A]|s_wait\w+|\w+cnt\(\d+\)|s_barrier\w*|-?\d\w*|s_nop)*")
# Pointers to LDS and to private memory have 32 bits on the GPU, and 64 here.
_NARROW_POINTER = re.compile(
    r"inttoptr [^\n]* to ptr addrspace\([35]\)|store (?:volatile )?ptr addrspace\([35]\)"
)
_RUNTIME = """
declare i32 @rocsmith_id(i32)
declare ptr @rocsmith_dispatch()
declare ptr @rocsmith_hidden()
declare void @rocsmith_barrier()
declare i32 @rocsmith_exchange(i32, i32)
declare ptr @rocsmith_buffer(<4 x i32>, i32, i32, i1 zeroext)
define internal void @__asan_handle_no_return() { ret void }
"""


class CannotRunError(Exception):
    """Says what a kernel has that the CPU cannot stand in for."""


@dataclass(frozen=True)
class Rewritten:
    text: str
    substitutions: tuple[str, ...]


def for_cpu(text: str, kernel: Kernel, exported: Collection[str]) -> Rewritten:
    """Rewrite optimised amdgcn IR for x86-64. The host can reach the `exported` variables."""
    if _NARROW_POINTER.search(text):
        raise CannotRunError("it keeps a 32-bit pointer in memory or in an integer")
    substitutions = sorted(f"llvm.amdgcn.{match[2]}" for match in _INTRINSIC.finditer(text))
    text, waits = _ASSEMBLY.subn(_without_assembly, _PASSES_THROUGH.sub(r"freeze \1", text))
    substitutions += ["inline s_waitcnt and s_barrier"] * bool(waits)
    entry = _entry(text, kernel)
    regions = [_region(at, each, exported) for at, each in enumerate(_VARIABLE.finditer(text))]
    has_lds = "addrspace(3)" in text
    text = _generic(_VARIABLE.sub(lambda each: _placed(each, exported), text))
    text = _INTRINSIC.sub(_definition, text).replace("@llvm.amdgcn.", "@cpu.")
    cooperates = has_lds or bool(re.search(r"@rocsmith_(barrier|exchange)", text))
    program = _program(kernel, list(filter(None, regions)), cooperates)
    parts = ('target triple = "x86_64-pc-linux-gnu"', text, _RUNTIME, entry, program)
    return Rewritten("\n".join(parts), tuple(substitutions))


def _without_assembly(match: re.Match[str]) -> str:
    if match[1] != "void" or not _ONLY_WAITS.fullmatch(match[2]):
        instruction = match[2].replace("\\0A", " ").replace("\\09", " ").split()[:1]
        raise CannotRunError(f"it has inline assembly ({''.join(instruction)})")
    return "call void @rocsmith_barrier()" if "s_barrier" in match[2] else ""


def _generic(text: str) -> str:
    """Return the IR with one address space, and without what only the amdgcn back end knows."""
    replacements = {
        r"^source_filename.*": "",
        r"^(?:target |@llvm\.|!llvm\.module\.flags|declare .*@llvm\.(?!amdgcn)).*": "",
        r',? addrspace\(\d+\)| syncscope\("[^"]*"\)|amdgpu_kernel |, !noalias\.addrspace !\d+': "",
        r"\baddrspacecast\b": "bitcast",
        r"(?<=\.p)\d(?=[.(])": "0",
        r"^(attributes #\d+) = .*": r"\1 = { nounwind sanitize_address }",
        # The GPU takes any address for a vector, and x86 does not.
        r"((?:= load|^ *store) (?!atomic).*, align) \d+": r"\1 1",
    }
    for pattern, replacement in replacements.items():
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


@functools.cache
def _bodies() -> dict[str, str]:
    bodies: dict[str, str] = known("device/intrinsics.yaml")
    return bodies


def _definition(declared: re.Match[str]) -> str:
    name, returned = declared[2], _type_in(declared[1])
    matches = ((re.fullmatch(pattern, name), body) for pattern, body in _bodies().items())
    match, body = next((each for each in matches if each[0]), (None, ""))
    if match is None:
        raise CannotRunError(f"it uses llvm.amdgcn.{name}")
    types = [_type_in(each) for each in _split(declared[3])]
    values = {"T": returned, "A0": "".join(types[:1])}
    values |= {str(number): text for number, text in enumerate(match.groups(), 1)}
    body = re.sub(r"\$(\w+)", lambda found: values[found[1]], body)
    ending = "" if "ret " in body else "ret void" if returned == "void" else f"ret {returned} %r"
    parameters = ", ".join(f"{each} %a{index}" for index, each in enumerate(types))
    head = f"define internal {returned} @cpu.{name}({parameters}) sanitize_address"
    return f"{head} {{\n{body}\n{ending}\n}}"


def _depths(text: str) -> Iterator[tuple[int, int]]:
    """Yield each position outside quotes, with the number of brackets that are open after it."""
    depth = 0
    for match in re.finditer(r'"[^"]*"|.', text):
        depth += (match[0] in "([{<") - (match[0] in ")]}>")
        yield match.end() - 1, depth


def _split(text: str, separator: str = ",") -> list[str]:
    cuts = [at for at, depth in _depths(text) if depth == 0 and text[at] == separator]
    pieces = zip([-1, *cuts], [*cuts, len(text)], strict=True)
    return [piece for start, end in pieces if (piece := text[start + 1 : end].strip())]


def _type_in(text: str) -> str:
    """Pick the type out of a value's attributes, type and name."""
    looks_like_one = re.compile(r"[\[{<%]|(?:i\d+|ptr|void|half|bfloat|float|double)$")
    return next(word for word in _split(text, " ") if looks_like_one.match(word))


def _size_of(type_: str) -> str:
    return f"i64 ptrtoint (ptr getelementptr ({type_}, ptr null, i32 1) to i64)"


def _plain(name: str) -> str:
    return re.sub(r"[^\w.$]", "", name)


def _placed(variable: re.Match[str], exported: Collection[str]) -> str:
    """Give an LDS array its margins, and make room for the host's value of an exported variable."""
    name, qualifiers, rest = variable.groups()
    if "addrspace(3)" not in qualifiers:
        return f"{name} = {qualifiers}global {rest}" if _plain(name) in exported else variable[0]
    margin, padded = f"[{_LDS_MARGIN} x i8]", f'@"padded.{name[1:].strip(chr(34))}"'
    array = _split(_split(rest)[0], " ")[0]
    # An array that is sized at launch has no length, and gets the second margin.
    return (
        f"{padded} = internal global <{{{margin}, {array}, {margin}, {margin}}}> zeroinitializer, "
        f"align 64\n{name} = internal alias i8, ptr getelementptr ({margin}, ptr {padded}, i32 1)"
    )


def _region(
    index: int, variable: re.Match[str], exported: Collection[str]
) -> tuple[str, str] | None:
    """Return the IR of a Region of executor.h, and the definition of its name."""
    name, qualifiers, rest = variable.groups()
    if name.startswith("@llvm."):
        return None
    shown = _plain(name)
    kind = _LDS if "addrspace(3)" in qualifiers else _SHARED * (shown in exported)
    size = _size_of(_generic(_split(_split(rest)[0], " ")[0]))
    return (
        f"%Region {{ptr {name}, {size}, i32 {kind}, ptr @name.{index}}}",
        f'@name.{index} = private constant [{len(shown) + 1} x i8] c"{shown}\\00"',
    )


def _program(kernel: Kernel, regions: list[tuple[str, str]], cooperates: bool) -> str:
    """Return the IR of the Program of executor.h."""
    listed = ", ".join(region for region, _ in regions)
    fields = f"ptr @rocsmith_entry, i32 {kernel.wave}, i32 {int(cooperates)}, ptr @regions"
    return "\n".join(
        [
            "%Region = type {ptr, i64, i32, ptr}",
            *(name for _, name in regions),
            f"@regions = private constant [{len(regions)} x %Region] [{listed}]",
            f"@rocsmith_program = constant {{ptr, i32, i32, ptr, i64}} "
            f"{{{fields}, i64 {len(regions)}}}",
        ]
    )


def _entry(text: str, kernel: Kernel) -> str:
    """Return the IR of a function that unpacks the kernel's arguments and calls the kernel."""
    head = re.search(
        rf'^define .*amdgpu_kernel void (@"?{re.escape(kernel.name)}"?)(\(.*)', text, re.M
    )
    if head is None:
        raise CannotRunError("its IR does not define it")
    parameters = _split(_split(head[2], " ")[0][1:-1])
    if len(parameters) != len(kernel.offsets) or any("addrspace(3)" in p for p in parameters):
        raise CannotRunError("it takes LDS or an image as an argument")
    lines, values = [], []
    for index, (parameter, offset) in enumerate(zip(parameters, kernel.offsets, strict=True)):
        lines.append(f"%at{index} = getelementptr i8, ptr %arguments, i32 {offset}")
        if "byref(" in parameter:
            values.append(f"ptr %at{index}")
        else:
            type_ = _type_in(_generic(parameter))
            lines.append(f"%value{index} = load {type_}, ptr %at{index}, align 1")
            extension = "".join(re.findall(r" (?:zero|sign)ext\b", parameter))
            values.append(f"{type_}{extension} %value{index}")
    lines += [f"call void {head[1]}({', '.join(values)})", "ret void"]
    return "\n".join(["define internal void @rocsmith_entry(ptr %arguments) {", *lines, "}"])
