"""Kernel databases, the user's kernel cache, and faults of single targets."""

import shutil
from dataclasses import replace

import pytest

from rocsmith.check.workloads.suite import smoke
from rocsmith.device import probe
from rocsmith.formats.tree import lay
from rocsmith.spec.workloads import Lstm
from rocsmith.subjects.sandbox import HOME
from tests.support import errors, rocsmith


def staged(inputs, target, folder):
    """The recipes' files in a base root, with no kernel database."""
    return inputs.staged([target], folder)


@pytest.mark.matrix
def test_precompile_on_a_plain_debian_root(inputs, scratch, tmp_path):
    """libmiopen1, and the headers and links that come with hipcc."""
    for name in ("upstream", "build"):
        root = inputs.services.roots.root(inputs.lock, name).top
        lay(root, scratch)
    options = (scratch, "--gfx", "gfx1102", "--workload", "lstm", "--json")
    made = rocsmith("precompile", *options, "--out", tmp_path)
    assert made.status == 0
    assert [artifact["path"] for artifact in made.json["artifacts"]] == ["gfx1102.kdb"]
    assert not list(tmp_path.rglob("*.ufdb.txt"))

    shutil.copy(tmp_path / "gfx1102.kdb", scratch / "usr/share/miopen/db/gfx1102_16.kdb")
    ran = rocsmith("smoke", *options)
    assert ran.status == 0
    assert ran.json["findings"] == []
    assert ran.json["cases"][0]["compiles"] == 0

    (scratch / "usr/share/miopen/db/gfx1102_16.kdb").rename(
        scratch / "usr/share/miopen/db/gfx1102_14.kdb"
    )
    ran = rocsmith("smoke", *options)
    assert ran.json["cases"][0]["compiles"] > 0
    (finding,) = ran.json["findings"]
    assert finding["code"] == "system-db-missing"
    assert "gfx1102_14.kdb, for other cards" in finding["message"]


def test_after_an_upgrade_the_users_old_kernels_are_not_used(inputs, project, gfx1102, scratch):
    miopen = inputs.spec.recipes["miopen"]
    recipes = {**inputs.spec.recipes, "miopen": miopen.model_copy(update={"version": "7.2.4.1"})}
    old = staged(inputs, gfx1102, scratch / "old")
    new = staged(
        replace(inputs, spec=replace(inputs.spec, recipes=recipes)), gfx1102, scratch / "new"
    )
    (scratch / "home").mkdir()

    def compiles(subject):
        bed = inputs.services.testbeds.virtual(subject, gfx1102)
        command = probe.workload_command(subject, *project.workloads(["pooling-max"]))
        _, trace = bed.bind(scratch / "home", HOME, writable=True).run(command, timeout=300)
        assert trace.finished
        return trace.compiles.total()

    first = compiles(old)
    assert first > 0
    assert compiles(old) == 0
    assert compiles(new) == first


@pytest.mark.matrix
def test_gfx1010s_lstm_is_right_with_its_repair_and_wrong_with_the_known_workaround(
    inputs, project, scratch
):
    (target,), lstm = project.targets.parse("gfx1010"), project.workloads(["numerics-lstm"])
    subject = staged(inputs, target, scratch)
    (case,) = smoke(inputs.services.testbeds, subject, [target], lstm, device="cpu")
    assert case.status == "pass"
    assert case.evidence == "executed"
    avoiding = replace(subject, environment={"MIOPEN_RNNWRW_REDUCTION": "3"})
    (case,) = smoke(inputs.services.testbeds, avoiding, [target], lstm, device="cpu")
    assert errors(case.findings) == {"wrong-result"}
    assert "gives 0 for dw" in case.findings[0].message


def test_tensiles_fallback_kernel_that_lacks_an_unused_argument_is_a_warning(
    inputs, project, scratch
):
    (target,) = project.targets.parse("gfx1010")
    subject = replace(
        staged(inputs, target, scratch), environment={"MIOPEN_DEBUG_CONV_DIRECT": "0"}
    )
    workload = project.workloads(["conv-3x3-fp16"])[0].model_copy(update={"find": ("default",)})
    (case,) = smoke(inputs.services.testbeds, subject, [target], [workload])
    codes = ["unused-argument-missing", "only-fallback-solvers"]
    assert case.status == "pass"
    assert [f.code for f in case.findings] == codes


@pytest.mark.matrix
@pytest.mark.parametrize("gfx", ["gfx1200", "gfx1201"])
def test_an_lstm_with_too_many_work_groups_in_y_fails_on_gfx12(inputs, project, scratch, gfx):
    target = project.targets.named(gfx)
    shape = {"steps": 2, "batch": 4_500_000, "input_size": 4, "hidden": 4}
    tall = Lstm(name="tall", op="lstm", inference=True, **shape)
    (case,) = smoke(inputs.services.testbeds, staged(inputs, target, scratch), [target], [tall])
    assert errors(case.findings) == {"launch-invalid"}
