"""Whether this machine can run rocsmith."""

import platform
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from rocsmith.errors import FREE_SPACE, MachineError, RocsmithError
from rocsmith.services import Services

RELEASE_GB = 10
"""The disk space that a release for one target needs, downloads included."""


@dataclass(frozen=True)
class MachineCheck:
    name: str
    status: Literal["ok", "fail", "absent"]
    """The status "absent" means that something optional is missing."""
    detail: str
    fix: str = ""


def examine_machine(services: Services) -> Iterator[MachineCheck]:
    checks: dict[str, Callable[[Services], str]] = {
        "platform": _platform,
        "home": _home,
        "downloads": _downloads,
        "sandbox": _sandbox,
    }
    for name, check in checks.items():
        try:
            yield MachineCheck(name, "ok", check(services))
        except RocsmithError as error:
            yield MachineCheck(name, "fail", error.message, error.fix)
        except OSError as error:
            yield MachineCheck(
                name, "fail", str(error), "Set ROCSMITH_HOME to a folder of your own."
            )
    yield _docker()


def _platform(_services: Services) -> str:
    found = f"{platform.system()} on {platform.machine()}"
    if found != "Linux on x86_64":
        raise MachineError(f"This is {found}.", fix="rocsmith needs Linux on x86_64.")
    return f"{found}, Python {platform.python_version()}"


def _home(services: Services) -> str:
    services.cache.home.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=services.cache.home).close()
    free = shutil.disk_usage(services.cache.home).free / 1e9
    detail = f"{services.cache.home} has {free:.0f} GB free"
    if free < RELEASE_GB:
        raise MachineError(f"{detail}, and a release takes {RELEASE_GB}.", fix=FREE_SPACE)
    return detail


def _downloads(services: Services) -> str:
    if services.store.offline:
        return "forbidden by --offline"
    suite = services.toolbox.root("sandbox")[0].suite
    services.store.latest(suite, f"dists/{suite}/InRelease")
    return f"the index of {suite} can be downloaded"


def _sandbox(services: Services) -> str:
    sandbox = services.sandboxes.tool("sandbox")
    sandbox.run(["bwrap", "--version"]).check("Running a command in the sandbox")
    whose = "this host's" if len(services.sandboxes.bubblewrap) == 1 else "the locked"
    return f"{whose} bubblewrap can make namespaces"


def _docker() -> MachineCheck:
    import docker  # It takes a while to import, and most commands do not need it.

    try:
        client = docker.from_env(timeout=5)
        version = client.version()["Version"]
        client.close()
    except (docker.errors.DockerException, OSError):
        return MachineCheck(
            "docker", "absent", "no engine answers. Images are written without one."
        )
    return MachineCheck("docker", "ok", f"engine {version}")
