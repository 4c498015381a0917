"""From a project with no YAML to tested packages, as the README says."""

import re

import pytest
import yaml

from rocsmith.formats.archives import unpack_tar
from rocsmith.lock import model
from tests.apps.sample_projects import commit, git, plant_wave64_bug, statuses, tally, write
from tests.apps.test_python_projects import BACK_ENDS, MODULE, PACKAGE, PROJECT
from tests.support import TOP, edit, rocsmith

pytestmark = pytest.mark.matrix
TARGETS = "gfx90a,gfx1100,gfx1201"


def with_fetch_content(folder):
    extra = {
        "CMakeLists.txt": "add_library(extra INTERFACE)\n"
        "target_include_directories(extra INTERFACE .)\n",
        "extra.h": "const int GROUP = 128;\n",
        "LICENSE": "SPDX-License-Identifier: Zlib\n",
    }
    write(remote := folder.with_name("extra"), extra)
    commit(remote)
    git(remote, "tag", "v1.0")
    tally(folder)
    with (folder / "CMakeLists.txt").open("a") as file:
        file.write(f"""
            include(FetchContent)
            FetchContent_Declare(extra GIT_REPOSITORY {remote.as_uri()} GIT_TAG v1.0)
            FetchContent_MakeAvailable(extra)
            target_link_libraries(tally PRIVATE $<BUILD_INTERFACE:extra>)
        """)
    edit(folder / "src/tally.hip", '#include "tally.h"', '#include "extra.h"\n#include "tally.h"')
    edit(folder / "src/tally.hip", "128>>>", "GROUP>>>")


def with_meson(folder):
    tally(folder, "meson")


def with_scikit_build(folder):
    tally(folder)
    back_end = "scikit_build_core.build"
    system = f'[build-system]\nrequires = ["scikit-build-core"]\nbuild-backend = "{back_end}"\n'
    own = {"pyproject.toml": system + PROJECT, "src/module.cpp": MODULE % '#include "tally.h"'}
    write(folder, PACKAGE | own | BACK_ENDS[back_end])


@pytest.mark.parametrize("project", [with_fetch_content, with_meson, with_scikit_build])
def test_no_yaml_is_written_and_a_wave64_bug_is_found(tmp_path, project):
    project(folder := tmp_path / "tally")
    commit(folder)
    assert rocsmith("init", "--app", cwd=folder).status == 0
    assert rocsmith("test", "--gfx", TARGETS, cwd=folder).status == 0
    released = rocsmith(
        "release", "--gfx", TARGETS, "--format", "deb,rpm,oci", "--json", cwd=folder
    )
    assert released.status == 0
    assert released.json["findings"] == []
    made = {artifact["path"] for artifact in released.json["artifacts"]}
    assert {"tally_0.3.0-1_amd64.deb", "tally-0.3.0-1.x86_64.rpm"} <= made

    plant_wave64_bug(folder)
    broken = rocsmith("test", "--gfx", TARGETS, "--json", cwd=folder)
    assert statuses(broken) == {"gfx90a": "fail", "gfx1100": "pass", "gfx1201": "pass"}


def test_a_project_is_released_for_every_target(tmp_path):
    folder = tally(tmp_path / "tally")
    assert rocsmith("init", "--app", cwd=folder).status == 0
    edit(folder / "CMakeLists.txt", "VERSION 0.3.0", "VERSION 0.4.0")
    released = rocsmith("release", "--gfx", "all", "--format", "deb,rpm,oci", "--json", cwd=folder)
    assert list(statuses(released).values()) == ["pass"] * 28
    assert [found["code"] for found in released.json["findings"]] == ["version-differs"]


def test_rocrand_needs_only_the_lines_that_the_docs_give(tmp_path, services):
    lock = model.read(TOP / model.lock_name("rocm-6.4"))
    services.store.fetch(sources := lock.dated(lock.sources("rocrand")))
    unpack_tar(services.store.verified(sources[0]), tmp_path / "source")
    (folder,) = (tmp_path / "source").iterdir()
    assert rocsmith("init", "--app", cwd=folder).status == 0

    manual = (TOP / "docs/projects.md").read_text().partition("## An example: rocRAND")[2]
    lines = yaml.safe_load(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    edit(folder / "recipes/stacks/rocrand.yaml", "hip-7.2", "hip-6.4")
    file = folder / "recipes/rocrand/recipe.yaml"
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | lines))
    assert rocsmith("lock", cwd=folder).status == 0
    tested = rocsmith("test", "--gfx", "gfx1100", "--json", cwd=folder)
    assert tested.status == 0
    assert len(tested.json["cases"][0]["tests"]) > 40
    formats = ("--format", "deb,rpm,oci")
    assert rocsmith("release", "--gfx", "gfx1100", *formats, cwd=folder).status == 0
    assert (folder / "dist/rocrand_3.3.0-1_amd64.deb").exists()
