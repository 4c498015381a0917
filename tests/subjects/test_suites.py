"""Roots of a Debian suite: from a small signed archive, and from Debian's own."""

import hashlib
import io
import uuid
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from rocsmith import progress
from rocsmith.check.examining import SubjectRequest
from rocsmith.errors import BuildError, MachineError, UsageError
from rocsmith.formats.archives import deb_control
from rocsmith.lock.mirrors import Mirrors
from rocsmith.subjects.names import SubjectName
from rocsmith.subjects.suite_plans import UnsatisfiableError
from tests.lock.archive import Archive
from tests.stacks import examiner
from tests.support import deb, rocsmith

KEYS = "usr/share/keyrings/debian-archive-keyring.gpg"
TODAY = datetime(2026, 1, 2, tzinfo=UTC)
APP = {"app 1": "Depends: lib", "lib 1": "", "broken 1": "Depends: absent"}
HIPRAND = "debian:sid/libhiprand1-tests,pkg-rocm-tools"


class Heard(progress.Listener):
    def __init__(self):
        self.steps, self.notes = [], []

    def step(self, title, total_bytes):
        self.steps.append(title)
        return super().step(title, total_bytes)

    def note(self, text):
        self.notes.append(text)


class Debian:
    """An archive with the real essential packages, and services that trust its key."""

    def __init__(self, inputs, folder):
        self.archive, self.project = Archive(folder), inputs.project
        # The cache remembers a suite by its name, and is the one that users have.
        self.suite = "".join(chr(ord("a") + byte % 26) for byte in uuid.uuid4().bytes)
        services, essential = inputs.services, inputs.lock.packages_of("base")
        toolbox, store = services.toolbox, services.store
        store.fetch([*inputs.base.downloads, *toolbox.packages_of("resolver")])
        services.roots.root(toolbox, "xz-utils")
        assert services.sandboxes.bubblewrap
        self.essential = [
            f"{deb_control(store.path(package)).decode().strip()}\nFilename: {package.path}\n"
            f"Size: {package.size}\nSHA256: {package.sha256}\n"
            for package in essential
        ]
        keys = deb("", [(KEYS, bytes(self.archive.key.extract_certificate()))])
        hashed = store.add(io.BytesIO(keys)).name
        packages = {
            key: package.model_copy(update={"sha256": hashed, "size": len(keys)})
            if package.name == "debian-archive-keyring"
            else package
            for key, package in toolbox.packages.items()
        }
        self.services = replace(
            services,
            store=replace(store, mirrors=Mirrors(folder.as_uri(), None)),
            toolbox=toolbox.model_copy(update={"packages": packages}),
        )

    def publish(self, packages, suffix="", date=TODAY):
        listed = () if suffix else self.essential
        self.archive.publish(self.suite + suffix, packages, date, listed=listed)

    def open(self, name, deb_file=None, **store):
        """Open debian:SUITE + `name`, or a .deb over it. `heard` then has the progress."""
        services = replace(self.services, store=replace(self.services.store, **store))
        named = SubjectName.parse([f"debian:{self.suite}{name}"])
        request = SubjectRequest(named)
        if deb_file:
            request = SubjectRequest(SubjectName.parse([str(deb_file)]), base=named)
        self.heard = Heard()
        with (
            progress.listening(self.heard),
            examiner(services, self.project).opened(request, to_run=False) as found,
        ):
            return found


@pytest.fixture
def debian(inputs, tmp_path):
    (made := Debian(inputs, tmp_path / "mirror")).publish(APP)
    return made


def own_deb(folder, name, fields, content):
    control = f"Package: {name}\nVersion: 1\nArchitecture: amd64\n{fields}Description: test\n"
    members = [("./usr/share/own", content)]
    (file := folder / f"{hashlib.sha256(content).hexdigest()}.deb").write_bytes(
        deb(control, members)
    )
    return file


def test_a_root_is_installed_once_and_then_serves_offline(debian):
    first = debian.open("/app")
    assert first.subject.tree.text("/usr/share/lib/version") == "1"
    assert "Package: app\nStatus: install ok installed" in first.subject.tree.text(
        "/var/lib/dpkg/status"
    )
    assert {"app=1", "lib=1"} < set(first.packages)
    assert debian.open("/app").subject.tree == first.subject.tree
    assert debian.heard.steps == []
    assert debian.heard.notes == []
    for store in ({"offline": True}, {"mirrors": Mirrors(None, None)}):
        assert debian.open("/app", **store).packages == first.packages
        assert f"Using the cached {debian.suite} of 2026-01-02" in debian.heard.notes[0]


def test_a_new_index_gives_its_own_packages(debian):
    debian.open("/app")
    debian.publish({"app 1": "Depends: lib", "lib 2": ""})
    assert debian.open("/app").subject.tree.text("/usr/share/lib/version") == "2"


@pytest.mark.parametrize(
    ("name", "store", "error", "said"),
    [
        ("", {}, UsageError, "names no package"),
        ("x/app", {}, UsageError, "The mirror has no suite"),
        ("/app", {"offline": True}, MachineError, "No root of .* is cached"),
        ("/brok.n", {}, UsageError, 'no package "brok.n". Did you mean "broken"'),
        pytest.param("/app=2", {}, UsageError, "'2' for 'app'", marks=pytest.mark.matrix),
        pytest.param("/broken", {}, UnsatisfiableError, "absent", marks=pytest.mark.matrix),
    ],
)
def test_what_cannot_be_installed_is_explained(debian, name, store, error, said):
    with pytest.raises(error, match=said):
        debian.open(name, **store)


@pytest.mark.matrix
def test_packages_that_were_never_downloaded_need_a_network(debian):
    debian.publish(APP | {f"other 1.{debian.suite}": ""})
    debian.open("/app")
    with pytest.raises(MachineError, match=r"is not cached\. pool/other"):
        debian.open("/other", offline=True)


@pytest.mark.matrix
def test_an_index_that_is_signed_by_another_key_is_refused(debian):
    debian.open("/app")
    debian.archive = Archive(debian.archive.folder)
    debian.publish(APP)
    with pytest.raises(BuildError, match="Verifying the signature"):
        debian.open("/app")


@pytest.mark.matrix
def test_a_new_index_that_changes_no_package_keeps_the_root(debian):
    first = debian.open("/app")
    debian.publish(APP | {"other 1": ""})
    assert debian.open("/app").subject.tree == first.subject.tree


@pytest.mark.matrix
@pytest.mark.parametrize("name", ["/app", "/app,lib"])
def test_a_deb_takes_the_place_of_the_suites_package(debian, tmp_path, name):
    found = debian.open(name, own_deb(tmp_path, "lib", "", b"own"))
    assert found.subject.tree.text("/usr/share/own") == "own"
    assert found.subject.tree.exists("/usr/share/app/version")
    assert not found.subject.tree.exists("/usr/share/lib/version")


@pytest.mark.matrix
def test_the_next_build_of_a_deb_finds_its_depends_installed(debian, tmp_path):
    debian.open("", own_deb(tmp_path, "mine", "Depends: app\n", b"first"))
    second = uuid.uuid4().hex
    found = debian.open("", own_deb(tmp_path, "mine", "Depends: app\n", second.encode()))
    assert found.subject.tree.text("/usr/share/own") == second
    assert debian.heard.steps[1:] == ["Install 1 package"]
    assert not debian.open("/app").subject.tree.exists("/usr/share/own")


@pytest.mark.matrix
def test_experimental_gives_its_own_version_and_scripts_have_run():
    ran = rocsmith(
        *(
            "run",
            "debian:experimental/librocblas5-tests,pkg-rocm-tools",
            "--gfx",
            "gfx90a",
            "--no-launch",
        ),
        *("--json", "--", "test", "-e", "/usr/lib/x86_64-linux-gnu/libblas.so.3"),
    )
    assert ran.status == 0, ran.stderr
    assert any(package.startswith("librocblas5=7.") for package in ran.json["packages"])


@pytest.mark.matrix
def test_debians_launcher_runs_a_suite_unchanged():
    ran = rocsmith(
        *("run", HIPRAND, "--gfx", "gfx90a", "--device", "cpu", "--json", "--"),
        *("rocm-test-launcher", "/usr/libexec/rocm/libhiprand1-tests/run-tests"),
        "--gtest_filter=*hiprand_api_32.hiprand_generate_test/0",
    )
    assert ran.status == 0, ran.stdout
    assert ran.json["cases"][0]["evidence"] == "executed"
