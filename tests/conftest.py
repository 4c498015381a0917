"""The tests use the usual ROCSMITH_HOME, so downloads and builds last from one run to the next."""

import os
import signal
import threading
from collections import Counter
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import docker
import pytest
from hypothesis import settings

from rocsmith.engine.home import in_use
from rocsmith.formats.tree import Tree, lay
from rocsmith.lock import model
from rocsmith.services import Services
from rocsmith.spec.project import Project, copy_bundled
from rocsmith.subjects.layered import extended
from rocsmith.subjects.subject import Subject
from tests.stacks import StackUnderTest
from tests.support import TOP, set_release

pytest_plugins = ["pytester"]
_NOT_UNIT = {"downloads", "matrix", "references"}
# No test contacts Debian's snapshot archive.
os.environ["ROCSMITH_SNAPSHOT"] = ""
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test is a unit test unless it uses the real home, Docker, or is marked."""
    for item in items:
        marks = {mark.name for mark in item.iter_markers()}
        if not {"services", "engine"} & {*item.fixturenames} and not marks & _NOT_UNIT:
            item.add_marker("unit")


@pytest.fixture(scope="session")
def project():
    return Project.at(TOP)


@pytest.fixture(scope="session")
def services(project):
    made = Services.of(project)
    with in_use(made.cache.home):
        yield made


@pytest.fixture(scope="session")
def inputs(services, project):
    return StackUnderTest.load(services, project, "rocm-7.2")


@pytest.fixture(scope="session")
def gfx1102(project):
    return project.targets.named("gfx1102")


@pytest.fixture(scope="session")
def packaged(inputs, project, gfx1102):
    return inputs.package([gfx1102], project.workloads(["default"]))


@pytest.fixture(scope="session")
def installed(inputs, project, gfx1102):
    """rocsmith's packages for gfx1102, in a clean root."""
    with inputs.installed([gfx1102], project.workloads(["default"])) as subject:
        yield subject


@pytest.fixture(scope="session")
def project_64(tmp_path_factory):
    """A project whose rocm-6.4 lacks rocRAND, which takes minutes to build."""
    copy_bundled(folder := tmp_path_factory.mktemp("project"))
    set_release(folder, "rocm-6.4", recipes=["miopen-models"])
    return folder


@pytest.fixture(scope="session")
def inputs_64(services, project_64):
    return StackUnderTest.load(services, Project(project_64), "rocm-6.4")


@pytest.fixture(scope="session")
def checkers():
    """The lock of the tools that only the tests use."""
    return model.read(TOP / "tests/tools/lockfiles/checkers.lock")


@pytest.fixture(scope="session")
def debian_64(inputs_64):
    """Debian's MIOpen 6.4.3 with the cures that let it compile, and no models."""
    services, extends = inputs_64.services, inputs_64.spec.release.extends
    with services.cache.scratch() as folder:
        yield extended(
            "Debian's 6.4", services.roots.root(inputs_64.lock, extends.root), extends, [], folder
        )


@pytest.fixture
def scratch(services):
    with services.cache.scratch() as folder:
        yield folder


@pytest.fixture
def breakable(installed, scratch):
    """A copy of `installed`. Its files are shared, so they may be replaced but not written to."""
    lay(installed.tree.top, scratch / "root")
    return Subject("a broken copy", Tree(scratch / "root"))


@pytest.fixture
def interrupt():
    """Sends Ctrl-C to the main thread. A shell's background job would ignore that signal."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def own_project(tmp_path):
    copy_bundled(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture(scope="session")
def engine():
    try:
        client = docker.from_env(timeout=600)
        client.ping()
    except (docker.errors.DockerException, OSError) as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No Docker engine: {error}")
    yield client
    client.close()


@pytest.fixture
def server(tmp_path):
    """Serves `folder` on loopback. `faults` maps a path to what its next requests suffer."""

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=served.folder)

        def do_GET(self):
            served.requests[self.path] += 1
            fault = served.faults[self.path].pop(0) if served.faults.get(self.path) else None
            if fault is None or fault(self):
                super().do_GET()

        def log_message(self, *_):
            pass

    served = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    served.folder, served.faults, served.requests = tmp_path / "served", {}, Counter()
    served.url = f"http://127.0.0.1:{served.server_port}"
    served.folder.mkdir()
    threading.Thread(target=served.serve_forever, args=(0.02,), daemon=True).start()
    yield served
    served.shutdown()
    served.server_close()
