"""Finding GPUs, in a tree that has the driver's files."""

import os

import pytest

from rocsmith.device import gpu
from rocsmith.errors import MachineError
from tests.support import rocsmith

NODES = "sys/class/kfd/kfd/topology/nodes"
SOUND = {
    "sys/module/amdgpu/version": "",
    "dev/kfd": "",
    "dev/dri/renderD129": "",
    "dev/dri/renderD130": "",
    f"{NODES}/0/properties": "cpu_cores_count 8\ngfx_target_version 0\n",
    f"{NODES}/1/properties": "gfx_target_version 110002\ndrm_render_minor 128\n",
    f"{NODES}/2/properties": "gfx_target_version 90010\ndrm_render_minor 129\n",
    f"{NODES}/10/properties": "gfx_target_version 120001\ndrm_render_minor 130\n",
}


def machine_without(top, *lacking):
    for name, text in SOUND.items():
        if not name.startswith(lacking):
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_text(text)
    return top


def test_only_the_gpus_that_can_be_opened_are_numbered(tmp_path):
    gpus = gpu.find(machine_without(tmp_path))
    assert gpus == [gpu.Gpu("gfx90a", 0), gpu.Gpu("gfx1201", 1)]
    with pytest.raises(MachineError, match=r"has no gfx1102\. It has gfx90a, gfx1201"):
        gpu.with_target(gpus, "gfx1102")


@pytest.mark.parametrize(
    ("lacking", "said"),
    [
        (("dev", "sys"), "/dev/kfd is missing, and the amdgpu driver is not loaded"),
        (("dev",), "driver is loaded, but /dev/kfd is missing"),
        (("dev/dri",), "/dev/dri/renderD128 is missing"),
        ((NODES,), "lists none"),
    ],
)
def test_what_is_missing_is_named(tmp_path, lacking, said):
    with pytest.raises(MachineError, match=said):
        gpu.find(machine_without(tmp_path, *lacking))


def test_a_user_outside_the_group_is_told_so(tmp_path, monkeypatch):
    (machine_without(tmp_path) / "dev/kfd").chmod(0)
    if os.geteuid() == 0:  # Who may open anything.
        monkeypatch.setattr(os, "access", lambda path, _mode: path.stat().st_mode & 0o6)
    with pytest.raises(
        MachineError, match=r"cannot open /dev/kfd, which has the group \w+"
    ) as error:
        gpu.find(tmp_path)
    assert "render" in error.value.fix


@pytest.mark.skipif(os.path.exists("/dev/kfd"), reason="This machine has a GPU.")  # noqa: PTH110
def test_with_no_gpu_the_command_exits_3_before_any_work(tmp_path):
    ran = rocsmith("smoke", "stack:rocm-7.2", "--device", "gpu", "--out", tmp_path)
    assert ran.status == 3
    assert ran.stderr.startswith("There is no GPU to use.")


@pytest.mark.skipif(not os.access("/dev/kfd", os.W_OK), reason="This machine has no AMD GPU.")
def test_on_a_gpu_the_results_are_right():
    ran = rocsmith("smoke", "stack:rocm-7.2", "--device", "gpu", "--json")
    assert {(case["status"], case["evidence"]) for case in ran.json["cases"]} == {
        ("pass", "hardware")
    }
