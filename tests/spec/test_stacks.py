"""Stacks that build on others, split their packages, and serve compatible cards."""

import re

import pytest
import yaml

from rocsmith import Rocsmith, UsageError
from rocsmith.lock.stack import LockedStack
from rocsmith.spec.project import Project
from rocsmith.spec.targets import override_for, overriding_name
from tests.support import add_recipe, edit


def stack(folder, name="mine", **keys):
    (folder / f"recipes/stacks/{name}.yaml").write_text(yaml.safe_dump({"name": name} | keys))
    return Project(folder).stack(name)


def test_in_its_bases_prefix_a_stack_keeps_that_ones_packages(own_project, project):
    release = {"recipes": ["hiprand", "miopen"], "packages": {"fft": ["hipfft"]}}
    more = {"experimental": {"only_sources": ["hiprand"]}}
    mine, base = (
        stack(own_project, based_on="rocm-7.2", release=release, suites=more),
        project.stack("rocm-7.2"),
    )
    assert mine.release.name == "rocm-7.2"
    assert {*mine.packages[""]} == {*base.recipes}
    assert mine.packages["mine"] == ["hiprand"]
    assert mine.packages["fft"] == ["hipfft"]
    assert {"hiprand", "miopen"} < {*mine.stack.suites["experimental"].only_sources}
    assert mine.stack.suites["experimental"].accept_expired
    assert list(mine.images) == ["runtime"]
    assert mine.served == base.served


def test_in_a_prefix_of_its_own_it_has_only_its_own_recipes(project):
    llama = project.stack("llama")
    assert llama.release.name is None
    assert list(llama.packages) == [""]
    assert "rocblas" in llama.recipes
    assert "miopen" not in llama.recipes


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"based_on": "rocm-7.3"}, r'mine.yaml:1:1: unknown stack "rocm-7.3". Did you mean'),
        ({"based_on": "mine"}, "build on each other"),
        ({"release": {"prefix": "/opt/mine"}}, 'the key "recipes" is missing'),
        ({"release": {"recipes": "hip"}}, '"recipes" should be a list'),
        ({"release": {"packages": {"dev": ["hipfft"]}}}, "would clash"),
        (
            {"release": {"packages": {"own": ["hip"]}}},
            "this needs hip, so that must be in an earlier",
        ),
        ({"release": {"packages": {"own": ["hipftt"]}}}, 'Did you mean "hipfft"'),
        ({"release": {"served_targets": ["gfx1150"]}}, "more vector registers"),
    ],
)
def test_a_stack_that_cannot_work_is_refused(own_project, keys, cause):
    with pytest.raises(UsageError, match=cause):
        stack(own_project, **{"based_on": "rocm-7.2"} | keys)


def test_a_card_is_served_only_with_the_code_and_the_runtime(own_project):
    fewer = stack(own_project, based_on="rocm-7.2", release={"supported_targets": ["gfx1102"]})
    assert fewer.targets == ("gfx1102", "gfx1103")
    theirs = stack(own_project, based_on="rocm-6.4", release={"served_targets": ["gfx1031"]})
    assert theirs.served == {}


def test_a_card_runs_only_the_code_of_its_own_family(project):
    processors = project.targets.processors
    served = {
        name: processor.runs_code_of
        for name, processor in processors.items()
        if processor.runs_code_of
    }
    assert len(served) == 11
    for name, other in served.items():
        assert processors[name].generic == processors[other].generic
        assert overriding_name(override_for(name)) == name


def test_targets_says_which_stacks_have_each_card():
    stacks = Rocsmith().stacks_for("RX 6700 XT,gfx1100,gfx1150")
    assert stacks["gfx1031"]["llama"] == "gfx1030"
    assert stacks["gfx1100"]["migraphx"] == "gfx1100"
    assert "migraphx" not in stacks["gfx1031"]
    assert stacks["gfx1150"] == {"hip-7.2": "gfx1150"}


@pytest.mark.parametrize(
    ("name", "gfx", "said"),
    [
        ("rocm-7.2", "gfx1152", "more vector registers.*is not sound"),
        ("migraphx", "gfx1031", "set HSA_OVERRIDE_GFX_VERSION=10.3.0"),
    ],
)
def test_a_refused_card_gets_the_reason_and_what_to_do(project, name, gfx, said):
    with pytest.raises(UsageError) as refusal:
        LockedStack.of(project, name).targets(project.targets.choice(gfx))
    assert re.search(said, f"{refusal.value.message} {refusal.value.fix}")


def test_the_faults_of_all_files_are_reported_at_once(own_project):
    edit(own_project / "recipes/hip/recipe.yaml", "license:", "licence:")
    edit(own_project / "recipes/rocblas/recipe.yaml", "files:", "fils:")
    edit(own_project / "containers/devel.yaml", "format:", "formt:")
    with pytest.raises(UsageError) as raised:
        Project(own_project).stack("rocm-7.2")
    assert all(f'"{key}"' in raised.value.message for key in ("licence", "fils", "formt"))


def test_a_version_that_the_lock_does_not_pin_is_refused(own_project):
    edit(own_project / "recipes/rocrand/recipe.yaml", '"6.4.3"', '"7.2.4"')
    with pytest.raises(UsageError, match=r'version "7.2.4", but takes rocrand 6.4'):
        LockedStack.of(Project(own_project), "rocm-6.4")


@pytest.mark.parametrize(
    "keys", [{"run": "true", "launches": False}, {"modules": "*.hsaco", "workload": "gemm"}]
)
def test_only_a_command_that_launches_can_say_that_it_compares(own_project, keys):
    add_recipe(own_project, "own", tests={"check": keys | {"compares": True}})
    with pytest.raises(UsageError, match="has results to compare"):
        stack(own_project, based_on="rocm-7.2", release={"recipes": ["own"]})
