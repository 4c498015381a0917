"""Whatever damage to one file makes the smoke test fail also fails the audit."""

import fnmatch
import os
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rocsmith.check.audit.audit import Audit
from rocsmith.check.workloads.suite import smoke
from rocsmith.formats.tree import Tree, is_regular, lay, walk
from rocsmith.subjects.subject import Subject
from tests.support import PREFIX, TOP, errors, own

DAMAGE = {
    "empty": lambda file: os.truncate(file, 0),
    "cut short": lambda file: os.truncate(file, file.stat().st_size // 2),
    "removed": Path.unlink,
    "dangling": lambda file: (file.unlink(), file.symlink_to("gone")),
}
# docs/findings.md lists these as files that only running can judge.
ONLY_BY_RUNNING = ["*/share/sysroot/*", "*/clang/*/include/*", "*.h"]


def check(data, services, project, installed, gfx1102):
    top = installed.tree.host(PREFIX)
    kinds = {}
    for path in filter(is_regular, walk(top)):
        name = f"{PREFIX}/{path.relative_to(top)}"
        if not any(
            fnmatch.fnmatch(name, pattern) for pattern in (*ONLY_BY_RUNNING, "*/share/doc/*")
        ):
            kinds.setdefault(
                ".so" if ".so." in path.name and "Kernels" not in name else path.suffix, []
            ).append(name)
    name = data.draw(st.sampled_from(kinds[data.draw(st.sampled_from(sorted(kinds)))]))
    with services.cache.scratch() as root:
        lay(installed.tree.top, root)
        broken = Subject("a damaged copy", Tree(root))
        DAMAGE[data.draw(st.sampled_from(sorted(DAMAGE)))](own(broken, name))
        if not errors(Audit(broken, project.targets).findings([gfx1102])):
            workloads = project.workloads(["conv-1x3-fp16", "lstm", "gemm"])
            cases = smoke(services.testbeds, broken, [gfx1102], workloads)
            assert {case.status for case in cases} == {"pass"}, name


@settings(max_examples=8, phases=[Phase.generate])
@given(data=st.data())
def test_a_few_files(services, project, installed, gfx1102, data):
    check(data, services, project, installed, gfx1102)


@pytest.mark.matrix
@settings(max_examples=60, phases=[Phase.generate])
@given(data=st.data())
def test_many_files(services, project, installed, gfx1102, data):
    check(data, services, project, installed, gfx1102)


def test_the_docs_list_what_only_running_can_judge():
    assert all(
        f"`{pattern}`" in (TOP / "docs/findings.md").read_text() for pattern in ONLY_BY_RUNNING
    )
