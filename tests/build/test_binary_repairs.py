"""The repairs that edit binaries, on programs that were built against sid's glibc."""

import pytest

from rocsmith.build.binary_repairs import lower_glibc, replace_path
from rocsmith.errors import BuildError

SOURCE = """
#include <math.h>
#include <stdio.h>
#include <string.h>
int main(int count, char **words) {
    volatile float nine = 9;
    printf("%%g %%s", sqrtf(nine) + %s, "/build/long/path/tool");
}"""


@pytest.fixture
def program(inputs, scratch):
    def build(more="0"):
        (scratch / "a.c").write_text(SOURCE % more)
        sid = inputs.sandbox("build").bind(scratch, "/job", writable=True)
        sid.run(["clang-22", "-std=c23", "a.c", "-lm"], cwd="/job").check("clang")
        return scratch / "a.out"

    return build


@pytest.fixture
def trixie(inputs, scratch):
    return inputs.sandbox("tools").bind(scratch, "/job")


@pytest.mark.parametrize("more", ["0", "cos(nine - 9) - 1"], ids=["alone", "beside an old one"])
def test_a_declared_symbol_is_bound_to_the_older_glibc(program, trixie, more):
    path = program(more)
    assert not lower_glibc(path, ["cbrtf"], trixie.tree)
    assert "GLIBC_2.43' not found" in trixie.run(["/job/a.out"]).output
    assert lower_glibc(path, ["sqrtf"], trixie.tree)
    assert trixie.run(["/job/a.out"]).check("It").startswith("3 ")
    assert not lower_glibc(path, ["sqrtf"], trixie.tree)


def test_a_symbol_that_the_older_glibc_lacks_is_refused(program, trixie):
    path = program("rsqrtf(nine)")
    with pytest.raises(BuildError, match=r"needs rsqrtf, which the older libm\.so\.6 lacks"):
        lower_glibc(path, ["sqrtf", "rsqrtf"], trixie.tree)


def test_a_path_is_replaced_at_its_length(program, inputs, scratch):
    path = program()
    assert not replace_path(path, "/build/long", "/x")
    assert replace_path(path, "/build/long/path/tool", "/bin/tool")
    done = inputs.sandbox("build").bind(scratch, "/job").run(["/job/a.out"])
    assert done.output == "3 /////////////bin/tool"
