"""The real hiprtc gives the same code with a shared cache as with none."""

from dataclasses import replace
from pathlib import Path

import pytest

from tests.support import compile_against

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
def program(services, installed):
    with services.cache.scratch() as folder:
        source = Path(__file__).with_name("compile.c")
        compile_against(services, installed, source, folder, "libhiprtc.so.7")
        yield folder / "compile"


@pytest.fixture
def compiled(services, installed, gfx1102, program, tmp_path_factory):
    def compiled(source, option, cache=None):
        """The code object, or nothing if the source is refused."""
        out = tmp_path_factory.mktemp("code")
        subject = replace(installed, compiler_cache=cache)
        bed = services.testbeds.virtual(subject, gfx1102)
        bed = bed.bind(program, "/tmp/compile").bind(out, "/tmp/out", writable=True)
        command = ["/tmp/compile", source, "/tmp/out/code", "--offload-arch=gfx1102", option]
        done, _ = bed.run(command, timeout=120)
        assert done.status in {0, 1}, done.output
        return None if done.status else (out / "code").read_bytes()

    return compiled


USES = {
    "code": kernel(factor="SIZE"),
    "pragma": kernel(pragma="#pragma unroll SIZE"),
    "operator": kernel(pragma='_Pragma("unroll SIZE")'),
    "pasted": kernel("#define JOIN(a, b) a##b", "#pragma unroll JOIN(SI, ZE)"),
}


@pytest.mark.parametrize("use", USES)
def test_a_macro_that_is_used_keeps_its_effect(compiled, tmp_path, use):
    source, options = USES[use], ("-DSIZE=2", "-DSIZE=4")
    alone = [compiled(source, option) for option in options]
    assert len(set(alone) - {None}) == 2
    assert [compiled(source, option, tmp_path) for option in options] == alone


@pytest.mark.parametrize(
    "source", [kernel("#if !SIZE\n#error\n#endif"), kernel(pragma="#pragma unroll SIZE - 1")]
)
def test_a_warm_cache_hides_no_error_that_a_macro_causes(compiled, tmp_path, source):
    assert compiled(source, "-DSIZE=4", tmp_path)
    assert compiled(source, "-DSIZE=0", tmp_path) is None
