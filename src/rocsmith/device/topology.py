"""The files in /sys through which the compute driver, KFD, describes the cards to the runtime."""

from collections.abc import Iterator, Mapping, Sequence

from rocsmith.device.cards import VENDOR, VirtualCard

_HOST_BYTES = 64 << 30
_TOPOLOGY = "devices/virtual/kfd/kfd/topology"
_DOORBELL_TYPE_2, _SRAMECC = 0x2000, 0x400_0000
_SHARED_VIRTUAL_MEMORY = 0x800_0000
"""A capability bit. Without it, pinned host memory would get a second address on the GPU."""
_SYSTEM_MEMORY, _VISIBLE_TO_THE_HOST = 0, 1
_PCI_EXPRESS, _TO_THE_CPU, _TO_A_PEER = 2, 20, 40

# Linux prints every one of these, in this order, and rocprofiler-sdk asks for each.
_NODE = """cpu_cores_count simd_count mem_banks_count caches_count io_links_count p2p_links_count
    cpu_core_id_base simd_id_base max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws
    wave_front_size array_count simd_arrays_per_engine cu_per_simd_array simd_per_cu
    max_slots_scratch_cu gfx_target_version vendor_id device_id location_id domain drm_render_minor
    hive_id num_sdma_engines num_sdma_xgmi_engines num_sdma_queues_per_engine num_cp_queues
    cwsr_size ctl_stack_size"""
_CPU = f"{_NODE} max_engine_clk_ccompute"
_GPU = f"""{_NODE} max_engine_clk_fcompute local_mem_size fw_version capability capability2
    debug_prop sdma_fw_version unique_id num_xcc max_engine_clk_ccompute"""
_BANK = "heap_type size_in_bytes flags width mem_clk_max"
_CACHE = "processor_id_low level size cache_line_size cache_lines_per_tag association latency type"
_LINK = """type version_major version_minor node_from node_to weight min_latency max_latency
    min_bandwidth max_bandwidth recommended_transfer_size recommended_sdma_engine_id_mask flags"""


def files(cards: Sequence[VirtualCard]) -> dict[str, str]:
    """Return the text of each file, by its path below /sys. Node 0 is the CPU."""
    nodes = dict(_cpu_node(cards))
    for card in cards:
        nodes |= {f"{_node_of(card)}/{path}": text for path, text in _card_node(card, cards)}
    return {
        "module/amdgpu/initstate": "live\n",
        f"{_TOPOLOGY}/generation_id": "1\n",
        f"{_TOPOLOGY}/system_properties": _table("platform_oem platform_id platform_rev", {}),
    } | {f"{_TOPOLOGY}/nodes/{path}": text for path, text in nodes.items()}


def _node_of(card: VirtualCard) -> int:
    return card.index + 1


def _table(names: str, values: Mapping[str, int]) -> str:
    return "".join(f"{name} {values.get(name, 0)}\n" for name in names.split())


def _bank(kind: int, size: int) -> str:
    values = {"heap_type": kind, "size_in_bytes": size, "width": 128, "mem_clk_max": 1000}
    return _table(_BANK, values)


def _link(start: int, end: int, weight: int) -> str:
    ends = {"node_from": start, "node_to": end}
    return _table(_LINK, {"type": _PCI_EXPRESS, "weight": weight, "flags": 1, **ends})


def _cpu_node(cards: Sequence[VirtualCard]) -> Iterator[tuple[str, str]]:
    counts = {"cpu_cores_count": 2, "mem_banks_count": 1, "io_links_count": len(cards)}
    yield "0/gpu_id", "0\n"
    yield "0/name", "\n"
    yield "0/properties", _table(_CPU, counts)
    yield "0/mem_banks/0/properties", _bank(_SYSTEM_MEMORY, _HOST_BYTES)
    for card in cards:
        yield f"0/io_links/{card.index}/properties", _link(0, _node_of(card), _TO_THE_CPU)


def _card_node(card: VirtualCard, cards: Sequence[VirtualCard]) -> Iterator[tuple[str, str]]:
    """Yield a card's files. Each has a large BAR, so the host and the other cards can reach it."""
    node, peers = _node_of(card), [other for other in cards if other.index != card.index]
    yield "gpu_id", f"{card.gpu_id}\n"
    yield "name", f"{card.facts.asic}\n"
    yield "properties", _table(_GPU, _properties(card) | {"p2p_links_count": len(peers)})
    # An APU's bank is the memory that it shares with the host, and not what is reserved for it.
    yield "mem_banks/0/properties", _bank(_VISIBLE_TO_THE_HOST, card.memory)
    yield "io_links/0/properties", _link(node, 0, _TO_THE_CPU)
    for number, peer in enumerate(peers):
        yield f"p2p_links/{number}/properties", _link(node, _node_of(peer), _TO_A_PEER)
    cache = {"processor_id_low": _first_simd(card), "cache_line_size": 128, "type": 9}
    yield "caches/0/properties", _table(_CACHE, cache | {"level": 1, "size": 32})
    yield "caches/1/properties", _table(_CACHE, cache | {"level": 2, "size": 2048})


def _first_simd(card: VirtualCard) -> int:
    return 4096 * _node_of(card)


def _properties(card: VirtualCard) -> dict[str, int]:
    units, target = card.model.compute_units, card.target.as_sold()
    dies = max(1, units // (card.facts.units_of_a_die or units))
    capability = _DOORBELL_TYPE_2 | _SHARED_VIRTUAL_MEMORY | (_SRAMECC if target.sramecc else 0)
    return {
        "gfx_target_version": card.version,
        "capability": capability,
        "simd_count": card.simds,
        "simd_per_cu": card.simds_of_a_unit,
        "simd_id_base": _first_simd(card),
        "wave_front_size": target.processor.wave,
        "max_waves_per_simd": card.facts.waves_of_a_simd,
        "lds_size_in_kb": target.processor.lds_kib,
        "num_xcc": dies,
        "array_count": 4 * dies,
        "cu_per_simd_array": -(-units // (4 * dies)),
        "vendor_id": VENDOR,
        "device_id": card.device_id,
        "location_id": card.bus << 8,
        "drm_render_minor": card.render_node,
        "unique_id": card.unique_id,
        # The rest is plausible, and the same for every card.
        "simd_arrays_per_engine": 2,
        "mem_banks_count": 1,
        "caches_count": 2,
        "io_links_count": 1,
        "num_gws": 64,
        "max_slots_scratch_cu": 32,
        "num_sdma_engines": 2,
        "num_sdma_queues_per_engine": 6,
        "num_cp_queues": 8,
        "max_engine_clk_fcompute": 2000,
        "fw_version": 1000,
        "sdma_fw_version": 1000,
    }
