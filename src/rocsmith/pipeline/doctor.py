"""Whether this machine can run rocsmith."""

import platform
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from rocsmith.errors import FREE_SPACE, MachineError, RocsmithError
from rocsmith.roots.machine import Machine

RELEASE_GB = 10
"""What the downloads, caches and artifacts of a release for one target take."""


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "fail", "absent"]
    """"absent" is for what rocsmith can do without."""
    detail: str
    fix: str = ""


def examine(machine: Machine) -> Iterator[Check]:
    checks: dict[str, Callable[[Machine], str]] = {
        "platform": _platform,
        "home": _home,
        "downloads": _downloads,
        "sandbox": _sandbox,
    }
    for name, check in checks.items():
        try:
            yield Check(name, "ok", check(machine))
        except RocsmithError as error:
            yield Check(name, "fail", error.message, error.fix)
        except OSError as error:
            yield Check(name, "fail", str(error), "Set ROCSMITH_HOME to a folder of your own.")
    yield _docker()


def _platform(_machine: Machine) -> str:
    found = f"{platform.system()} on {platform.machine()}"
    if found != "Linux on x86_64":
        raise MachineError(f"This is {found}.", fix="rocsmith needs Linux on x86_64.")
    return f"{found}, Python {platform.python_version()}"


def _home(machine: Machine) -> str:
    machine.home.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=machine.home).close()
    free = shutil.disk_usage(machine.home).free / 1e9
    detail = f"{machine.home} has {free:.0f} GB free"
    if free < RELEASE_GB:
        raise MachineError(f"{detail}, and a release takes {RELEASE_GB}.", fix=FREE_SPACE)
    return detail


def _downloads(machine: Machine) -> str:
    if machine.store.offline:
        return "forbidden by --offline"
    suite = machine.toolbox.root("sandbox")[0].suite
    machine.store.latest(suite, f"dists/{suite}/InRelease")
    return f"the index of {suite} can be downloaded"


def _sandbox(machine: Machine) -> str:
    sandbox = machine.tool("sandbox")
    sandbox.run(["bwrap", "--version"]).check("Running a command in the sandbox")
    whose = "this host's" if len(machine.bubblewrap) == 1 else "the locked"
    return f"{whose} bubblewrap can make namespaces"


def _docker() -> Check:
    import docker  # It takes a while to import, and most commands do not need it.

    try:
        client = docker.from_env(timeout=5)
        version = client.version()["Version"]
        client.close()
    except (docker.errors.DockerException, OSError):
        return Check("docker", "absent", "no engine answers. Images are written without one.")
    return Check("docker", "ok", f"engine {version}")
