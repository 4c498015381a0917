"""Signed repositories, judged by the package managers."""

import itertools
import shutil
from types import SimpleNamespace

import pytest

from rocsmith.check.workloads.suite import smoke
from rocsmith.formats.tree import differences
from rocsmith.packaging.arch import arch_version
from rocsmith.spec.project import copy_bundled
from rocsmith.subjects.subject import Subject
from tests.packaging.managers import MANAGERS
from tests.support import rocsmith, set_release

BOTH = "rocsmith-rocm-7.2-gfx90a rocsmith-rocm-7.2-gfx1102"


def publish(out, repo, *options, env=None):
    ran = rocsmith("publish", out, "--repo", repo, *options, "--json", env=env)
    assert ran.status == 0, ran.stderr
    return {repository["kind"]: repository["signed"] for repository in ran.json["repositories"]}


def two_states(folder, first, second, key):
    """A signed repository before and after a second release has joined it."""
    assert publish(first, folder / "before") == dict.fromkeys(MANAGERS, False)
    assert all(publish(first, folder / "before", "--sign", key.name, env=key.env).values())
    shutil.copytree(folder / "before", folder / "after")
    assert all(publish(second, folder / "after", "--sign", key.file).values())
    return SimpleNamespace(before=folder / "before", after=folder / "after")


def life_cycle(manager, repos, link, check):
    """Install two targets side by side, upgrade them, and remove them."""
    pristine = manager.files()
    manager.run(f"{manager.refresh}; {manager.install} {BOTH}")
    first, installed = manager.run(manager.versions), manager.files()
    check()
    link(repos.after)
    manager.run(f"{manager.refresh}; {manager.upgrade}")
    second = manager.run(manager.versions)
    assert first.count("rocsmith-") == 3
    assert second.count("rocsmith-") == 3
    assert not set(first.splitlines()) & set(second.splitlines())
    upgraded = manager.files()
    manager.run(f"{manager.remove} rocsmith-rocm-7.2")
    assert manager.files() == pristine
    return installed - pristine, upgraded - pristine


@pytest.fixture
def managed(inputs, checkers, scratch):
    def link(repo):
        (scratch / "repo").unlink(missing_ok=True)
        (scratch / "repo").symlink_to(repo)

    def start(kind, repo):
        link(repo)
        return MANAGERS[kind](inputs, checkers, scratch / "root", scratch / "repo")

    return SimpleNamespace(start=start, link=link)


@pytest.fixture(scope="module")
def repos(demo, key, tmp_path_factory):
    second = demo.release("second", version="1.0", revision=2, prefix="/opt/rocsmith/moved")
    return two_states(tmp_path_factory.mktemp("repos"), demo.out, second, key)


@pytest.mark.parametrize("kind", MANAGERS)
def test_a_signed_repository_installs_upgrades_and_leaves_nothing(repos, managed, kind):
    manager = managed.start(kind, repos.before)

    def check():
        manager.run("cd /opt/rocsmith/demo/share; user/gfx90a; user/gfx1102; cat demo/*.txt")

    _, upgraded = life_cycle(manager, repos, managed.link, check)
    assert not [path for path in upgraded if "rocsmith/demo" in str(path)]


@pytest.mark.parametrize("kind", MANAGERS)
def test_a_repository_that_was_changed_after_signing_is_refused(repos, managed, kind, tmp_path):
    repo = shutil.copytree(repos.before, tmp_path / "repo")
    manager = managed.start(kind, repo)
    index = repo / manager.index
    index.write_bytes(
        index.read_bytes().replace(b"rocsmith", b"rocsmitH").replace(b"<revision>", b"<revision>1")
    )
    done = manager.attempt(f"{manager.refresh}; {manager.install} {BOTH}")
    assert done.status != 0
    assert "signature" in done.output.lower()


def test_publishing_is_reproducible_and_never_replaces_a_version(demo, repos, tmp_path):
    for name in ("one", "two"):
        publish(demo.out, tmp_path / name)
    assert list(differences(tmp_path / "one", tmp_path / "two")) == []
    other = demo.release("other", prefix="/opt/rocsmith/moved")
    ran = rocsmith("publish", other, "--repo", tmp_path / "one")
    assert ran.status == 2
    assert '"revision"' in ran.stderr
    assert list(differences(tmp_path / "one", tmp_path / "two")) == []

    # What a signed repository has already needs no key.
    signed = shutil.copytree(repos.before, tmp_path / "signed")
    assert all(publish(demo.out, signed).values())
    assert list(differences(repos.before, signed)) == []


def test_a_damaged_release_or_an_unknown_key_publishes_nothing(demo, key, tmp_path):
    ran = rocsmith("publish", demo.out, "--repo", tmp_path / "r", "--sign", "nobody", env=key.env)
    assert ran.status == 2
    assert "no secret keys" in ran.stderr
    out = shutil.copytree(demo.out, tmp_path / "out")
    next(out.glob("*.deb")).write_bytes(b"cut")
    ran = rocsmith("publish", out, "--repo", tmp_path / "r")
    assert ran.status == 1
    assert "is damaged" in ran.stderr
    assert not (tmp_path / "r").exists()


def test_versions_sort_alike_in_every_format(services):
    rising = [
        "7.1~1",
        "7.1",
        "7.1.9",
        "7.2~rc1",
        "7.2~rc2",
        "7.2",
        "7.2a",
        "7.2.1",
        "7.10~beta",
        "7.10",
        "7.10+git1",
    ]
    script = "".join(
        f"""dpkg --compare-versions {low} lt {high}
        [ $(rpm --eval '%{{lua:print(rpm.vercmp("{low}", "{high}"))}}') = -1 ]
        [ $(vercmp {arch_version(low)} {arch_version(high)}) = -1 ]\n"""
        for low, high in itertools.pairwise(rising)
    )
    assert services.sandboxes.tool("packaging").run(["sh", "-exc", script]).check("Comparing")


@pytest.fixture(scope="module")
def real_repos(key, tmp_path_factory):
    copy_bundled(folder := tmp_path_factory.mktemp("real"))
    for revision, out in enumerate(("first", "second"), start=1):
        set_release(folder, "rocm-7.2", revision=revision)
        options = ("--gfx", "gfx90a,gfx1102", "--format", "deb,rpm,arch", "--out", out)
        assert rocsmith("release", *options, cwd=folder).status == 0
    yield two_states(folder, folder / "first", folder / "second", key)
    shutil.rmtree(folder)


@pytest.mark.matrix
@pytest.mark.parametrize("kind", MANAGERS)
def test_rocm_7_2_from_a_signed_repository_passes_the_smoke_test(
    real_repos, managed, kind, services, project
):
    manager = managed.start(kind, real_repos.before)

    def check():
        subject, targets = Subject(kind, manager.tree), project.targets.parse("gfx90a,gfx1102")
        shipped = smoke(services.testbeds, subject, targets, project.workloads(["default"]))
        assert {(case.status, case.compiles) for case in shipped} == {("pass", 0)}
        workloads = project.workloads(["lstm-dropout"])
        (compiled,) = smoke(services.testbeds, subject, targets[1:], workloads, kernel_db=False)
        assert compiled.status == "pass"
        assert compiled.compiles > 0

    installed, upgraded = life_cycle(manager, real_repos, managed.link, check)
    assert installed == upgraded
