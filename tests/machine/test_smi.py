"""The SMI libraries and their programs."""

import json

import pytest

from rocsmith.lock import model
from rocsmith.subjects.subject import Subject
from tests.support import TOP

MIB = 1 << 20
# What vLLM asks, to find ROCm.
AMDSMI = """
import amdsmi, json
amdsmi.amdsmi_init()
for card in amdsmi.amdsmi_get_processor_handles():
    asic = amdsmi.amdsmi_get_gpu_asic_info(card)
    total = amdsmi.amdsmi_get_gpu_memory_total(card, amdsmi.AmdSmiMemoryType.VRAM)
    uuid = amdsmi.amdsmi_get_gpu_device_uuid(card)
    print(json.dumps([asic["market_name"], asic["device_id"], total >> 20, uuid]))
"""


@pytest.fixture(scope="module")
def output_of(services, run):
    lock = model.read(TOP / "tests/tools/lockfiles/programs.lock")

    def output_of(script, cards="gfx1036,gfx1100", root="smi", launches=False, **variables):
        subject = Subject(root, services.roots.root(lock, root))
        options = {"subject": subject, "device": "virtual", "launches": launches}
        case = run(script, cards, **options, **variables)
        assert case.status == "pass", case.log
        return case.log.partition("\n")[2]

    return output_of


def test_rocm_smi_shows_an_apus_reserved_and_shared_memory_and_a_cards_own(output_of):
    shown = json.loads(output_of("rocm-smi --showid --showmeminfo all --json"))
    keys = ("Device Name", "Device ID", "VRAM Total Memory (B)")
    assert [[card[key] for key in keys] for card in shown.values()] == [
        ["AMD Radeon 610M", "0x164e", str(512 * MIB)],
        ["AMD Radeon RX 7900 XTX", "0x744c", str(24576 * MIB)],
    ]
    assert shown["card0"]["GTT Total Memory (B)"] == str(4096 * MIB)


def test_the_python_package_sees_each_card(output_of):
    lines = output_of('python3 -c "$CODE"', "MI300X,MI300X", CODE=AMDSMI).splitlines()
    first, second = map(json.loads, lines)
    assert first[:3] == second[:3] == ["AMD Instinct MI300X", "0x74a1", 192 << 10]
    assert first[3] != second[3]


@pytest.mark.matrix
def test_amd_smi_names_every_card_that_libdrm_knows(output_of, project):
    processors = project.targets.processors.values()
    cards = [card for processor in processors for card in processor.cards]
    unnamed = []
    for start in range(0, len(cards), 16):
        some = cards[start : start + 16]
        products = ",".join(card.products[0] for card in some)
        shown = json.loads(output_of("amd-smi static --asic --json", products))["gpu_data"]
        for card, asic in zip(some, (gpu["asic"] for gpu in shown), strict=True):
            assert asic["device_id"] == f"0x{card.pci_id[:4]}"
            if card.products[0].split()[-1].lower() not in asic["market_name"].lower():
                unnamed.append(card.products[0])
    assert unnamed == ["MI8", "Vega 64", "Vega 56", "Ryzen 5700G", "Steam Deck"]


@pytest.mark.matrix
def test_rocblas_bench_runs(output_of):
    program = "/usr/libexec/rocm/librocblas5-bench/rocblas-bench"
    bench = f"{program} -f gemm -r f32_r -m 64 -n 64 -k 64 --device 1"
    blas = "/usr/lib/x86_64-linux-gnu/blas"
    shown = output_of(bench, root="rocblas-bench", launches=True, LD_LIBRARY_PATH=blas)
    assert "Device ID 1 : AMD Radeon RX 7900 XTX gfx1100" in shown
    assert "rocblas-Gflops" in shown
