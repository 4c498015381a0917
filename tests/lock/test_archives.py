"""Suites with an address of their own, and roots that are made from a tarball."""

import hashlib
import shutil
from datetime import UTC, datetime

import pytest

from rocsmith.errors import UsageError
from rocsmith.lock import drift, export, keyrings, model
from rocsmith.lock.mirrors import Mirrors
from rocsmith.lock.store import Store
from rocsmith.spec.project import Project
from tests.lock.archive import Archive
from tests.support import deb, edit, rocsmith, tar

JANUARY, JUNE = (datetime(2025, month, 1, tzinfo=UTC) for month in (1, 6))
BLAS, HIP = "amdrocm-blas10.0-gfx1100", "hip-runtime-amd"
VERSION = "7.2.26015.70200-43~24.04+b1"
RUNTIME = {f"{HIP} {VERSION}": "", "hipcc 1.1": ""}
FILES = {f"{HIP} {VERSION}": [("opt/rocm-7.2.0/lib/libamdhip64.so.7", b"hip")]}
LIBRARIES = {f"{BLAS} 10.0.0-1": f"Depends: {HIP}", "hipcc 5.7": ""}
STACK = """\
name: demo
suites:
  one: {url: URL/one, suite: stable, keyring: one.key, priority: 700}
  two: {url: URL/two/, suite: stable, keyring: two.gpg}
roots:
  main: {suites: [one, two], packages: [amdrocm-blas10.0-gfx1100, hipcc]}
"""


class Demo:
    """A project with two archives, and a Debian mirror that has nothing."""

    def __init__(self, server, folder):
        self.server, self.folder = server, folder
        self.stack = folder / "recipes/stacks/demo.yaml"
        self.file = folder / "lockfiles/demo.lock"
        self.one = Archive(server.folder / "one")
        self.two = Archive(server.folder / "two", served=".gz", detached=True)
        self.one.publish("stable", RUNTIME, JANUARY, files=FILES)
        self.two.publish("stable", LIBRARIES, None)
        (folder / "one.key").write_text(self.one.public_key)
        (folder / "two.gpg").write_bytes(bytes(self.two.key.extract_certificate()))
        self.stack.write_text(STACK.replace("URL", server.url))

    def __call__(self, *words):
        mirror = f"--mirror={self.server.url}/debian"
        return rocsmith(*words, "--stack=demo", mirror, cwd=self.folder)

    def locked(self, *flags):
        ran = self("lock", *flags)
        assert ran.status == 0, ran.stderr
        return model.read(self.file)

    def add_archive(self, keys):
        edit(self.stack, "hipcc]}", f"hipcc], archives: [{{{keys}}}]}}")


@pytest.fixture
def demo(server, own_project, services):
    assert services.sandboxes.sandbox(services.roots.root(services.toolbox, "resolver"))
    return Demo(server, own_project)


def versions(lock, root="main"):
    return {package.name: (package.version, package.suite) for package in lock.root(root)}


def test_a_root_comes_from_two_archives_and_a_tarball(demo, server, services):
    (server.folder / "rock-7.9.0.tar.xz").write_bytes(
        tar([("rock/bin/hipcc", server.url.encode())])
    )
    demo.add_archive(f"url: '{server.url}/rock-7.9.0.tar.xz', into: /opt/rock")
    lock = demo.locked()
    assert versions(lock) == {
        BLAS: ("10.0.0-1", "two"),
        HIP: (VERSION, "one"),
        "hipcc": ("1.1", "one"),
    }
    root = services.roots.root(lock, "main")
    assert root.text("/opt/rocm/lib/libamdhip64.so.7") == "hip"
    assert root.text("/opt/rock/bin/hipcc") == server.url
    assert not [path for path in server.requests if path.startswith("/debian")]


def test_an_archive_is_refused_with_the_key_of_another(demo):
    edit(demo.stack, "keyring: one.key", "keyring: two.gpg")
    ran = demo("lock")
    assert ran.status == 1
    assert "Verifying the signature of one failed" in ran.stderr
    assert not demo.file.exists()


@pytest.mark.parametrize(
    ("suite", "complaint"),
    [
        ("url: 'https://me:secret@localhost/apt', keyring: k", "~/.netrc"),
        ("url: 'https://me:se/secret@localhost/apt', keyring: k", "~/.netrc"),
        ("url: 'https://localhost/apt?token=secret', keyring: k", "~/.netrc"),
        ("url: 'https://localhost/apt'", 'needs "keyring"'),
        ("suite: noble", 'its own "url"'),
        ("url: 'https://localhost/apt', keyring: k, suite: noble main", "one name"),
    ],
)
def test_a_bad_suite_is_refused_without_showing_its_login(own_project, suite, complaint):
    stack = f"name: demo\nsuites:\n  amd: {{{suite}}}\n"
    (own_project / "recipes/stacks/demo.yaml").write_text(stack)
    with pytest.raises(UsageError, match=complaint) as raised:
        Project(own_project).stack("demo")
    assert "secret" not in raised.value.message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_is_the_same_however_it_was_saved(tmp_path, encoding):
    archive = Archive(tmp_path)
    text = f"Our key:\n{archive.public_key}".replace("\n", " \r\n")
    (tmp_path / "key").write_bytes(text.encode(encoding))
    assert keyrings.binary(Project(tmp_path), "key") == bytes(archive.key.extract_certificate())


def test_a_web_page_is_not_taken_for_a_key(tmp_path):
    (tmp_path / "key").write_text("<html>Not found</html>")
    with pytest.raises(UsageError, match="key is not an OpenPGP public key"):
        keyrings.binary(Project(tmp_path), "key")


@pytest.mark.matrix
@pytest.mark.parametrize("forgery", ["key", "Release", "Packages", "unsigned", "preamble"])
def test_a_forged_archive_is_refused(demo, forgery):
    top = demo.two.folder / "dists/stable"
    if forgery == "key":
        Archive(demo.two.folder, served=".gz", detached=True).publish("stable", LIBRARIES, None)
    elif forgery == "Release":
        edit(top / "Release", "Suite", "Label: other\nSuite")
    elif forgery == "Packages":
        with (top / "main/binary-amd64/Packages.gz").open("ab") as file:
            file.write(b"more")
    elif forgery == "unsigned":
        (top / "Release.gpg").unlink()
    else:
        signed = demo.one.folder / "dists/stable/InRelease"
        signed.write_text(f"{(top / 'Release').read_text()}\n{signed.read_text()}")
    assert demo("lock").status != 0
    assert not demo.file.exists()


@pytest.mark.matrix
def test_components_flat_archives_and_plain_lists_lock(demo):
    def stanza(archive, name):
        control = f"Package: {name}\nVersion: 1\nArchitecture: all\nDescription: test\n"
        return archive.add(control, deb(control, [])).replace("pool/", "./pool/")

    shutil.rmtree(demo.one.folder)
    demo.one.served = ""
    lists = {"main": [stanza(demo.one, "hipcc")], "proprietary": [stanza(demo.one, HIP)]}
    demo.one.index("stable", lists, datetime(2090, 1, 1, tzinfo=UTC))
    demo.two.index("./", {"main": [stanza(demo.two, BLAS)]}, JUNE)
    edit(demo.stack, "priority: 700", "components: [main, proprietry]")
    edit(demo.stack, "stable, keyring: two", "./, keyring: two")
    edit(demo.stack, "hipcc]", f"hipcc, {HIP}]")
    assert 'Did you mean "proprietary"' in demo("lock").stderr
    edit(demo.stack, "proprietry", "proprietary")
    assert versions(demo.locked()) == {BLAS: ("1", "two"), HIP: ("1", "one"), "hipcc": ("1", "one")}


@pytest.mark.matrix
def test_two_builds_with_one_version_and_path_stay_apart(demo, services):
    for archive in (demo.one, demo.two):
        files = {"hipcc 1.1": [("from", archive.folder.name.encode())]}
        archive.publish("stable", {"hipcc 1.1": ""}, JANUARY, files=files)
    roots = "".join(f"  {n}: {{suites: [{n}], packages: [hipcc]}}\n" for n in ("one", "two"))
    edit(demo.stack, STACK.splitlines()[-1], roots)
    lock = demo.locked()
    assert services.roots.root(lock, "one").text("/from") == "one"
    assert services.roots.root(lock, "two").text("/from") == "two"


@pytest.mark.matrix
def test_pins_move_with_update_or_with_the_address(demo):
    first = demo.locked().text()
    demo.one.publish("stable", RUNTIME | {"hipcc 1.2": ""}, JUNE)
    assert demo.locked("--offline").text() == first
    assert versions(demo.locked("--update", "one"))["hipcc"] == ("1.2", "one")
    demo.one.publish("noble", RUNTIME | {"hipcc 1.3": ""}, JUNE, valid_until=JUNE)
    edit(demo.stack, "one, suite: stable", "one, suite: noble")
    assert "accept_expired: true" in demo("lock").stderr
    edit(demo.stack, "noble", "noble, accept_expired: true")
    assert versions(demo.locked())["hipcc"] == ("1.3", "one")
    edit(demo.stack, "noble", "nobel")
    assert 'has no suite "nobel"' in demo("lock").stderr


@pytest.mark.matrix
def test_a_login_comes_from_netrc(demo, server, tmp_path, monkeypatch):
    def ask_for_a_login(handler):
        return "Authorization" in handler.headers or handler.send_error(401)

    server.faults["/one/dists/stable/InRelease"] = [ask_for_a_login] * 2
    assert "HTTP 401" in demo("lock").stderr
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert "secret" not in demo.locked().text()


@pytest.mark.matrix
def test_a_tarball_is_pinned_by_its_hash(demo, server):
    data = tar([("bin/hipcc", server.url.encode())])
    (server.folder / "rock.tar.xz").write_bytes(data)
    demo.add_archive(f"url: '{server.url}/rock.tar.xz', sha256: {'a' * 64}")
    assert f"has the sha256 {hashlib.sha256(data).hexdigest()}" in demo("lock").stderr
    edit(demo.stack, f", sha256: {'a' * 64}", "")
    first = demo.locked().text()
    (server.folder / "rock.tar.xz").write_bytes(tar([("bin/hipcc", b"replaced")]))
    assert demo.locked().text() == first
    assert "root main: archive rock.tar.xz: sha256" in demo("lock", "--update", "main").stdout


@pytest.mark.matrix
def test_a_tarball_of_the_project_is_part_of_the_lock(demo, server, services):
    (demo.folder / "rock.tar.xz").write_bytes(tar([("bin/hipcc", server.url.encode())]))
    demo.add_archive("file: rock.tar.xz, into: /opt/rock")
    assert services.roots.root(demo.locked(), "main").text("/opt/rock/bin/hipcc") == server.url
    (demo.folder / "rock.tar.xz").write_text("<html>Not found</html>")
    project = Project(demo.folder)
    with pytest.raises(UsageError, match=r"file rock\.tar\.xz: sha256"):
        drift.current(project, project.stack("demo"))
    with pytest.raises(UsageError, match="it is not a tar"):
        services.roots.root(demo.locked(), "main")


@pytest.mark.matrix
def test_an_export_outlives_the_archives(demo, server, tmp_path):
    (server.folder / "rock.tar.xz").write_bytes(tar([("bin/hipcc", b"rock")]))
    demo.add_archive(f"url: '{server.url}/rock.tar.xz'")
    lock = demo.locked()
    demo.one.publish("stable", RUNTIME | {"hipcc 1.2": ""}, JUNE, files=FILES)
    first = Store(tmp_path / "first/store", Mirrors(None, None), pause_seconds=0)
    export.write(export.fetch(first, [lock]), "demo", tmp_path / "export.tar")
    shutil.rmtree(server.folder)
    second = Store(tmp_path / "second/store", Mirrors(None, None), offline=True)
    export.load(second, tmp_path / "export.tar")
    assert all(second.has(file.sha256) for file in lock.packages_of("main"))
