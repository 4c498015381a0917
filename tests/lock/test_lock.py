import re
from datetime import UTC, datetime

import pytest

from rocsmith.lock import drift, model
from tests.lock.archive import Archive
from tests.support import TOP, edit, rocsmith

JANUARY, JUNE = (datetime(2025, month, 1, tzinfo=UTC) for month in (1, 6))
STABLE = {"app 1.0": "Depends: libc, libgpu", "libc 1.0": "", "libgpu 6.0": "Source: gpu (6)"}
EDGE = {"libc 2.0": "", "libgpu 7.0": "Source: gpu", "extra 1.0": ""}
STACK = """\
name: demo
suites:
  stable: {keyring: key.asc}
  edge: {keyring: key.asc, only_sources: [gpu]}
roots:
  main: {suites: [stable, edge], packages: [app]}
"""


@pytest.fixture
def archive(server, own_project, services):
    archive = Archive(server.folder)
    archive.publish("stable", STABLE, JANUARY)
    archive.publish("edge", EDGE, JANUARY)
    (own_project / "key.asc").write_text(archive.public_key)
    (own_project / "recipes/stacks/demo.yaml").write_text(STACK)
    # rocsmith's own tools come from Debian, and not from this archive.
    assert services.sandboxes.sandbox(services.roots.root(services.toolbox, "resolver"))
    return archive


@pytest.fixture
def lock(archive, server, own_project):
    def run(*flags):
        return rocsmith("lock", "--stack=demo", f"--mirror={server.url}", *flags, cwd=own_project)

    run.file = own_project / "lockfiles/demo.lock"
    run.stack = own_project / "recipes/stacks/demo.yaml"
    return run


def test_a_lock_is_byte_stable_and_takes_only_the_named_sources_from_a_suite(lock, server):
    assert lock().status == 0
    first = lock.file.read_bytes()
    lock.file.unlink()
    assert lock("--check").status == 1
    assert lock().status == 0
    assert lock.file.read_bytes() == first
    assert lock("--check", "--offline").status == 0
    packages = model.read(lock.file).root("main")
    found = [(package.name, package.version, package.suite) for package in packages]
    assert found == [("app", "1.0", "stable"), ("libc", "1.0", "stable"), ("libgpu", "7.0", "edge")]
    assert b"127.0.0.1" not in first


def test_a_package_that_only_sources_hides_is_named(lock):
    edit(lock.stack, "[app]", "[app, extra]")
    ran = lock()
    assert ran.status == 2
    assert 'edge has extra, but its "only_sources" lacks extra.' in ran.stderr


def test_pins_move_only_with_update(lock, archive):
    lock()
    before = lock.file.read_bytes()
    archive.publish("stable", STABLE | {"libc 1.1": ""}, JUNE)
    assert lock().status == 0
    assert lock("--check").status == 0
    newer = lock("--check", "--update")
    assert newer.status == 1
    assert "root main: package libc: 1.0 -> 1.1" in newer.stdout
    assert lock.file.read_bytes() == before
    assert lock("--update").status == 0
    assert "libc=1.1" in model.read(lock.file).packages


def test_check_says_what_drifted_and_writes_nothing(lock, own_project):
    lock()
    good = lock.file.read_text()
    sha256 = model.read(lock.file).packages["libc=1.0"].sha256
    edit(lock.file, sha256, "a" * 64)
    edit(lock.stack, "[app]}", "[app], without_depends: [libc/stable]}")
    with (own_project / "key.asc").open("a") as key:
        key.write("\n")
    ran = lock("--check")
    assert ran.status == 1
    assert "root main: without_depends +libc/stable" in ran.stdout
    assert f"root main: package libc: sha256 {'a' * 64} -> {sha256}" in ran.stdout
    assert "file key.asc: sha256" in ran.stdout
    assert lock.file.read_text() == good.replace(sha256, "a" * 64)
    assert lock().status == 0
    assert lock("--check").status == 0


@pytest.mark.parametrize("forgery", ["another key", "changed text"])
def test_an_index_with_a_bad_signature_is_refused(lock, server, forgery):
    if forgery == "another key":
        Archive(server.folder).publish("edge", EDGE, JANUARY)
    else:
        edit(server.folder / "dists/edge/InRelease", "01 Jan", "02 Jan")
    ran = lock()
    assert ran.status == 1
    assert "Verifying the signature of edge failed" in ran.stderr
    assert not lock.file.exists()


def test_an_expired_index_needs_a_setting_which_the_lock_records(lock, archive):
    archive.publish("stable", STABLE, JANUARY, valid_until=JUNE)
    ran = lock()
    assert ran.status == 1
    assert "accept_expired: true" in ran.stderr
    edit(lock.stack, "stable: {", "stable: {accept_expired: true, ")
    assert lock().status == 0
    assert model.read(lock.file).suites["stable"].settings.accept_expired


def test_a_misspelt_package_gets_a_suggestion(lock):
    edit(lock.stack, "[app]", "[appp]")
    ran = lock()
    assert ran.status == 2
    assert 'no package "appp". Did you mean "app"?' in ran.stderr


def test_a_release_refuses_a_lock_that_is_out_of_date(own_project):
    edit(own_project / "kernels/lstm.hip", "1.0f + expf", "1.1f + expf")
    ran = rocsmith("release", cwd=own_project)
    assert ran.status == 2
    assert "file kernels/lstm.hip: sha256" in ran.stderr
    assert "rocsmith lock" in ran.stderr


@pytest.mark.parametrize("name", [path.stem for path in TOP.glob("recipes/stacks/*.yaml")])
def test_the_shipped_locks_are_current_and_name_no_host(project, name):
    text = drift.current(project, project.stack(name)).text()
    assert text == (TOP / model.lock_name(name)).read_text()
    # Only a recipe's own sources have an address.
    assert not re.search(r"\w://", re.sub(r"(?m)^    url: .*", "", text))


def test_update_with_a_name_moves_only_the_suite_that_it_comes_from(lock, archive):
    lock()
    archive.publish("stable", {"app 1.1": "Depends: libgpu"}, JUNE)
    archive.publish("edge", {"libgpu 7.1": "Source: gpu"}, JUNE)
    assert 'Did you mean "libgpu"' in lock("--update", "libgpi").stderr
    assert "package libgpu: 7.0 -> 7.1" in lock("--update", "libgpu").stdout
    versions = {package.name: package.version for package in model.read(lock.file).root("main")}
    assert versions == {"app": "1.0", "libc": "1.0", "libgpu": "7.1"}
    assert "package app: 1.0 -> 1.1" in lock("--update", "stable").stdout
