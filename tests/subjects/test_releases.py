"""A release's folder as a subject, and the programs that it has for each target."""

import pytest

from rocsmith.errors import UsageError
from rocsmith.release.manifest import Manifest
from rocsmith.results.sections import Artifact
from rocsmith.subjects.names import SubjectName
from tests.apps import foreign
from tests.support import edit, rocsmith

DEBS = {"a_1_amd64.deb": "deb", "a-dbgsym_1_amd64.deb": "deb"}
RPMS = {"a-1-1.x86_64.rpm": "rpm", "a-1-1.src.rpm": "source"}
IMAGE = {"a-runtime.tar": "oci"}


def write_release(folder, formats):
    artifacts = [Artifact(path=name, format=formats[name], sha256="", size=0) for name in formats]
    for name in formats:
        (folder / name).touch()
    (folder / "manifest.json").write_text(Manifest(artifacts=artifacts).text())
    return [str(folder)]


@pytest.mark.parametrize(
    ("formats", "taken"),
    [
        (IMAGE | RPMS | DEBS, "a_1_amd64.deb"),
        (IMAGE | RPMS, "a-1-1.x86_64.rpm"),
        (IMAGE, "a-runtime.tar"),
    ],
)
def test_a_release_stands_for_its_packages_in_one_format(tmp_path, formats, taken):
    assert SubjectName.parse(write_release(tmp_path, formats)).paths == [tmp_path / taken]


def test_a_release_that_lacks_a_package_is_refused(tmp_path):
    words = write_release(tmp_path, DEBS)
    (tmp_path / "a_1_amd64.deb").unlink()
    with pytest.raises(UsageError, match=r'lacks "a_1_amd64\.deb"'):
        SubjectName.parse(words)


def test_a_release_that_failed_is_refused(tmp_path):
    (tmp_path / "report.json").write_text("{}")
    with pytest.raises(UsageError, match="has reports, and no package"):
        SubjectName.parse([str(tmp_path)])


def test_a_folder_with_another_manifest_is_no_release(tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "an extension"}')
    assert SubjectName.parse([str(tmp_path)]).kind == "folder"


@pytest.mark.matrix
def test_a_program_of_each_target_is_found_in_a_stack_and_in_its_release(services, tmp_path):
    def expect(status, *words):
        ran = rocsmith(*words, cwd=votes)
        assert ran.status == status, ran.stdout + ran.stderr

    votes, dist = foreign.write_project(tmp_path / "votes"), tmp_path / "dist"
    edit(votes / "votes.hip", "#ifndef FROM_THE_BASE", "#define FROM_THE_BASE 100\n#if 0")
    edit(votes / "recipes/votes/recipe.yaml", "cmake: {}", "cmake: {}, per_target: true")
    served = (
        "apps: [votes], supported_targets: [gfx90a, gfx1030], served_targets: [gfx1031], "
        "default_targets: [gfx90a]"
    )
    edit(votes / "recipes/stacks/votes.yaml", "apps: [votes]", served)
    gfx = "--gfx=gfx90a,gfx1031"
    expect(0, "run", "stack:votes", gfx, "--", "votes")
    expect(0, "release", gfx, "--format=deb", "--out", dist)
    expect(0, "audit", dist, gfx)
    expect(1, "audit", dist, "--gfx=gfx1100")
    expect(0, "smoke", dist, gfx)
    expect(0, "run", dist, gfx, "--", "votes")
