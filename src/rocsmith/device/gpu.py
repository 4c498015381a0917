"""The real GPUs of this machine, as the amdgpu driver lists them."""

import grp
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rocsmith.errors import MachineError
from rocsmith.findings import catalogue
from rocsmith.results.verdict import CPU_OPTION
from rocsmith.subjects.sandbox import Sandbox

_NODES = "sys/class/kfd/kfd/topology/nodes"


@dataclass(frozen=True)
class Gpu:
    name: str
    """The GPU's processor, such as gfx1102."""
    index: int
    """The GPU's number for ROCR_VISIBLE_DEVICES."""

    def show_in(self, sandbox: Sandbox) -> Sandbox:
        """Return a sandbox that can use this GPU, and no other."""
        sandbox = sandbox.with_devices("/dev/kfd", "/dev/dri").bind(Path("/sys"), "/sys")
        return sandbox.setting({"ROCR_VISIBLE_DEVICES": str(self.index)})


def find(top: Path = Path("/")) -> list[Gpu]:
    """Return the GPUs that this user can use, or raise an error that says why there are none."""
    if not (top / "dev/kfd").exists():
        if (top / "sys/module/amdgpu").exists():
            fix = "In a container, pass --device /dev/kfd --device /dev/dri."
            raise _no_gpu("The amdgpu driver is loaded, but /dev/kfd is missing", fix)
        fix = "Install an AMD GPU, and run `modprobe amdgpu`."
        raise _no_gpu("/dev/kfd is missing, and the amdgpu driver is not loaded", fix)
    _require_access(top, "dev/kfd")
    nodes = [node for node in _nodes(top) if node.get("gfx_target_version")]
    if not nodes:
        raise _no_gpu("The amdgpu driver lists none", "`dmesg | grep -i amdgpu` may say why.")
    # A container may be given some of the GPUs, and the runtime numbers only those.
    files = [f"dev/dri/renderD{node.get('drm_render_minor')}" for node in nodes]
    usable = [node for node, file in zip(nodes, files, strict=True) if _may_open(top / file)]
    if not usable:
        _require_access(top, files[0])
    return [Gpu(_name(node["gfx_target_version"]), index) for index, node in enumerate(usable)]


def with_target(gpus: list[Gpu], name: str) -> Gpu:
    if gpu := next((card for card in gpus if card.name == name), None):
        return gpu
    has = ", ".join(dict.fromkeys(card.name for card in gpus))
    raise MachineError(f"This machine has no {name}. It has {has}.", fix=f"Use {CPU_OPTION}.")


def _no_gpu(cause: str, fix: str) -> MachineError:
    return MachineError(f"There is no GPU to use. {cause}.", fix=f"{fix} Or use {CPU_OPTION}.")


def _may_open(path: Path) -> bool:
    return os.access(path, os.R_OK | os.W_OK)


def _require_access(top: Path, file: str) -> None:
    if not (top / file).exists():
        raise _no_gpu(f"/{file} is missing", "In a container, pass --device /dev/dri.")
    if not _may_open(top / file):
        number = (top / file).stat().st_gid
        group = next((entry.gr_name for entry in grp.getgrall() if entry.gr_gid == number), number)
        cause = f"kfd-permission: this user cannot open /{file}, which has the group {group}"
        raise _no_gpu(cause, catalogue()["kfd-permission"].advice())


def _nodes(top: Path) -> Iterator[dict[str, int]]:
    for file in sorted((top / _NODES).glob("*/properties"), key=lambda p: int(p.parent.name)):
        try:
            yield {key: int(value) for key, value in re.findall(r"(\w+) (\d+)", file.read_text())}
        except PermissionError:  # The cgroup's device filter hides this node.
            continue


def _name(version: int) -> str:
    return f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}"
