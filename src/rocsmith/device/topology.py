"""The files in /sys through which the kernel driver describes a card to the runtime."""

import functools
from typing import Any

from rocsmith.knowledge import known
from rocsmith.spec.targets import Target

DEVICE_ID = 0x7FFF
"""A PCI id that no card has. Below gfx11, the runtime would trust a known id over the target."""
_GPU_ID = 4242  # Also in driver.h.
_HOST_BYTES = 64 << 30
_TOPOLOGY = "devices/virtual/kfd/kfd/topology"
_DOORBELL_TYPE_2, _SRAMECC = 0x2000, 0x400_0000
_SHARED_VIRTUAL_MEMORY = 0x800_0000
"""A capability bit. Without it, pinned host memory would get a second address on the GPU."""


@functools.cache
def _facts() -> Any:
    return known("device/topology.yaml")


def version(target: Target) -> int:
    """Return the driver's number for a processor: 110002 for gfx1102."""
    name = target.name
    return int(name[3:-2]) * 10_000 + int(name[-2], 16) * 100 + int(name[-1], 16)


def family(target: Target) -> int:
    """Return the driver's AMDGPU_FAMILY_* number for a target."""
    families: dict[int, int] = _facts()["families"]
    return families.get(version(target) // 10_000, families[max(families)])


def simds(target: Target) -> int:
    return (target.compute_units or 0) * _simds_of_a_unit(target)


def files(target: Target, memory: int) -> dict[str, str]:
    """Return the text of each file, by its path below /sys. Node 0 is the CPU, and 1 the card."""
    link = {"type": 2, "weight": 20, "flags": 1}  # PCI Express
    cache = {"processor_id_low": 4096, "cache_line_size": 128, "type": 9}
    bank = {"width": 128, "mem_clk_max": 1000}
    tables = {
        "0": {"cpu_cores_count": 2, "simd_count": 0, "mem_banks_count": 1, "io_links_count": 1},
        "0/mem_banks/0": bank | {"heap_type": 0, "size_in_bytes": _HOST_BYTES},
        "0/io_links/0": link | {"node_from": 0, "node_to": 1},
        "1": _card(target),
        "1/mem_banks/0": bank | {"heap_type": 1, "size_in_bytes": memory},
        "1/io_links/0": link | {"node_from": 1, "node_to": 0},
        "1/caches/0": cache | {"level": 1, "size": 32},
        "1/caches/1": cache | {"level": 2, "size": 2048},
    }
    return {
        "module/amdgpu/initstate": "live\n",
        f"{_TOPOLOGY}/generation_id": "1\n",
        f"{_TOPOLOGY}/system_properties": "platform_oem 0\nplatform_id 0\nplatform_rev 0\n",
        f"{_TOPOLOGY}/nodes/0/gpu_id": "0\n",
        f"{_TOPOLOGY}/nodes/1/gpu_id": f"{_GPU_ID}\n",
    } | {
        f"{_TOPOLOGY}/nodes/{node}/properties": "".join(f"{k} {v}\n" for k, v in table.items())
        for node, table in tables.items()
    }


def _simds_of_a_unit(target: Target) -> int:
    return 2 if target.processor.wave == 32 else 4


def _card(target: Target) -> dict[str, int]:
    units, processor = target.compute_units or 0, target.processor
    dies = max(1, units // _facts()["units_of_a_die"].get(target.name, units))
    capability = _DOORBELL_TYPE_2 | _SHARED_VIRTUAL_MEMORY | (_SRAMECC if target.sramecc else 0)
    return {
        "gfx_target_version": version(target),
        "capability": capability,
        "simd_count": simds(target),
        "simd_per_cu": _simds_of_a_unit(target),
        "wave_front_size": processor.wave,
        "max_waves_per_simd": 16 if processor.wave == 32 else 8,
        "lds_size_in_kb": processor.lds_kib,
        "num_xcc": dies,
        "array_count": 4 * dies,
        "cu_per_simd_array": -(-units // (4 * dies)),
        "vendor_id": 0x1002,
        "device_id": DEVICE_ID,
        # The rest is plausible, and the same for every card.
        "simd_arrays_per_engine": 2,
        "simd_id_base": 4096,
        "mem_banks_count": 1,
        "caches_count": 2,
        "io_links_count": 1,
        "num_gws": 64,
        "max_slots_scratch_cu": 32,
        "location_id": 768,
        "drm_render_minor": 128,
        "num_sdma_engines": 2,
        "num_sdma_queues_per_engine": 6,
        "num_cp_queues": 8,
        "max_engine_clk_fcompute": 2000,
        "fw_version": 1000,
        "sdma_fw_version": 1000,
        "unique_id": 1,
    }
