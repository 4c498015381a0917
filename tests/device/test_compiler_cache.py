"""The real hiprtc gives the same code with a shared cache as with none."""

from dataclasses import replace
from pathlib import Path

import pytest

from rocsmith.device import virtual

KERNEL = """
{before}
extern "C" __global__ void sum(float *x, int n) {{
    {pragma}
    for (int i = 0; i < n; ++i) x[i] = x[i] * {factor} + x[i + 1];
}}
"""


def kernel(before="", pragma="", factor="3"):
    return KERNEL.format(before=before, pragma=pragma, factor=factor)


@pytest.fixture(scope="module")
def program(machine):
    with machine.scratch() as folder:
        gcc = machine.tool("device").bind(folder, "/out", writable=True)
        gcc = gcc.bind(Path(__file__).with_name("compile.c"), "/tmp/compile.c")
        command = ["gcc", "-shared", "-fPIC", "-D__HIP_PLATFORM_AMD__", "/tmp/compile.c"]
        gcc.run([*command, "-o/out/compile.so"]).check("gcc")
        yield folder / "compile.so"


@pytest.fixture
def compiled(machine, installed, gfx1102, program, tmp_path_factory):
    def compiled(source, option, cache=None):
        """The code object, or nothing if the source is refused."""
        out = tmp_path_factory.mktemp("code")
        subject = replace(installed, compiler_cache=cache)
        sandbox = virtual.with_device(machine, subject, gfx1102.as_sold())
        sandbox = sandbox.bind(program, "/tmp/compile.so").bind(out, "/tmp/out", writable=True)
        probe = [f"{virtual.PROBE}/probe", installed.miopen.path, "/tmp/compile.so"]
        done = sandbox.run([*probe, source, "/tmp/out/code", "--offload-arch=gfx1102", option])
        assert done.status in {0, 1}, done.output
        return None if done.status else (out / "code").read_bytes()

    return compiled


def optimised(cache):
    return len(list(cache.glob(f"{virtual.IR}/*.co")))


@pytest.mark.parametrize(("body", "compiles"), [("OWN_SIZE SIZES", 1), ("SIZE", 2)])
def test_a_macro_that_nothing_names_costs_no_second_compile(compiled, tmp_path, body, compiles):
    source = kernel(f"#if SIZE\n#endif\n#define OTHER {body}", "#pragma unroll 2")
    codes = {compiled(source, f"-DSIZE={size}", tmp_path) for size in (2, 16)}
    assert codes == {compiled(source, "-DSIZE=16")} - {None}
    assert optimised(tmp_path) == compiles


USES = {
    "code": kernel(factor="SIZE"),
    "pragma": kernel(pragma="#pragma unroll SIZE"),
    "operator": kernel(pragma='_Pragma("unroll SIZE")'),
    "pasted": kernel("#define JOIN(a, b) a##b", "#pragma unroll JOIN(SI, ZE)"),
}


@pytest.mark.parametrize("use", USES)
def test_a_macro_that_is_used_keeps_its_effect(compiled, tmp_path, use):
    source, options = USES[use], ("-DSIZE=2", "-DSIZE=4")
    alone = [compiled(source, each) for each in options]
    assert len(set(alone) - {None}) == 2
    assert [compiled(source, each, tmp_path) for each in options] == alone


@pytest.mark.parametrize(
    "source", [kernel("#if !SIZE\n#error\n#endif"), kernel(pragma="#pragma unroll SIZE - 1")]
)
def test_a_warm_cache_hides_no_error_that_a_macro_causes(compiled, tmp_path, source):
    assert compiled(source, "-DSIZE=4", tmp_path)
    assert compiled(source, "-DSIZE=0", tmp_path) is None
