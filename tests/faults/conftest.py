"""Releases in homes of their own, and the servers between them. Every server is on loopback."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from tests.demo import write_demo
from tests.faults.processes import LOGIN, free_port, listens, started, until
from tests.support import TOP, rocsmith

SERVER_CONF = """\
[server]
jwt_secret: {secret}
jwt_expire_minutes: 120
ssl_enabled: False
port: {port}
public_port:
host_name: 127.0.0.1
authorize_timeout: 1800
disk_storage_path: ./data
disk_authorize_timeout: 1800
updown_secret: {secret}
[write_permissions]
*/*@*/*: builder
[read_permissions]
*/*@*/*: *
[users]
builder: builder
"""
SERVE = """\
import sys
from conans.server.launcher import ServerLauncher
ServerLauncher(server_dir=sys.argv[1]).server.run(host="127.0.0.1")
"""


@pytest.fixture
def new_home(services, scratch):
    """Makes a home with the usual store and, unless it is `bare`, the usual unpacked roots."""

    def make(name, *, bare=False):
        (home := scratch / name / "cache").mkdir(parents=True)
        shutil.copytree(services.store.folder, home.parent / "store", copy_function=os.link)
        for kind in () if bare else ("debs", "roots", "bases"):
            (home / kind).symlink_to(services.cache.top / kind)
        return home.parent

    return make


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The demo stack, and its release when nothing goes wrong."""
    project = write_demo(tmp_path_factory.mktemp("small") / "project")
    formats = ("--format", "deb,rpm,arch,source")
    options = ("--gfx", "gfx90a,gfx1030,gfx1102", *formats)
    ran = rocsmith("release", *options, "--json", cwd=project)
    assert ran.status == 0, ran.stderr
    return SimpleNamespace(
        project=project, formats=formats, options=options, artifacts=ran.json["artifacts"]
    )


@pytest.fixture(scope="session")
def conan_server(tmp_path_factory):
    """Installs Conan's server in a folder of its own, as it would overwrite the client's files."""
    folder, pinned = tmp_path_factory.mktemp("conan-server"), TOP / "tests/tools/conan-server.txt"
    install = ("-m", "uv", "pip", "install", "-q", "--require-hashes", "--target", folder)
    subprocess.run([sys.executable, *install, "-r", pinned], check=True)
    return folder


@pytest.fixture
def remote(conan_server, scratch):
    port = free_port()
    (folder := scratch / "remote").mkdir()
    (folder / "server.conf").write_text(SERVER_CONF.format(port=port, secret=os.urandom(24).hex()))
    with started("-c", SERVE, folder, env={"PYTHONPATH": conan_server}):
        until(lambda: listens(port))
        yield SimpleNamespace(url=f"http://127.0.0.1:{port}", folder=folder)


@pytest.fixture
def cluster(scratch):
    port = free_port()
    address, quiet = (
        f"tcp://127.0.0.1:{port}",
        ("--no-dashboard", "--dashboard-address=127.0.0.1:0"),
    )

    @contextmanager
    def worker(home, *options):
        command = ("worker", address, "--host=127.0.0.1", "--no-nanny", "--nthreads=1", *quiet)
        named = (f"--name={home.name}", f"--local-directory={scratch}", "--memory-limit=0")
        log, env = scratch / f"{home.name}.log", {"ROCSMITH_HOME": home, **LOGIN}
        with started("-m", "dask", *command, *named, *options, env=env, log=log) as child:
            until(lambda: "Registered to" in log.read_text())
            yield child

    with started("-m", "dask", "scheduler", "--host=127.0.0.1", f"--port={port}", *quiet):
        until(lambda: listens(port))
        yield SimpleNamespace(address=address, worker=worker)
