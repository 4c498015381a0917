"""Lists of targets, as build files, tools and people spell them."""

import pytest
import yaml

from rocsmith.errors import UsageError
from rocsmith.knowledge import known
from rocsmith.spec.project import Project

NAMES = known("spec/target_names.yaml")


def read(table, text):
    return " ".join(map(str, table.listed(text)))


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("gfx115x", "gfx1150 gfx1151 gfx1152 gfx1153"),
        ("gfx94X gfx950-dcgpu gfx110X_igpu", "gfx942 gfx950 gfx1103"),
        ("gfx12 gfx8 CDNA 2", "gfx1200 gfx1201 gfx803 gfx90a"),
        ("gfx908_xnack_minus\n\tgfx942_xnack_plus # new", "gfx908:xnack- gfx942:xnack+"),
        ("amdgpu_targets_gfx906 +amdgpu_targets_gfx1101", "gfx906 gfx1101"),
        ('-DGPU_TARGETS:STRING="gfx908:xnack-\\;gfx1101"', "gfx908:xnack- gfx1101"),
        ('set(GPU_TARGETS gfx906 gfx908 CACHE STRING "What to build for")', "gfx906 gfx908"),
        ("ARG PYTORCH_ROCM_ARCH=gfx908;\\\r\n  gfx942", "gfx908 gfx942"),
        ("--offload-arch=gfx906 --offload-arch=gfx1031", "gfx906 gfx1031"),
        ("amdgpu_target=gfx908,gfx950", "gfx908 gfx950"),
        ('gpuTargets = [ "906" "90a" ];', "gfx906 gfx90a"),
        ("gpu_arch:\n  - gfx906\n  - 'gfx1200'", "gfx906 gfx1200"),
        ("-DKokkos_ARCH_AMD_GFX908=ON", "gfx908"),
        ("Name: \x1b[01;31m\x1b[Kgfx\x1b[m\x1b[K906", "gfx906"),
        ("gfx{900,906}", "gfx900 gfx906"),
        ("gfx_target_version 90010", "gfx90a"),
        ("\ufeff“gfx906”,\xa0gfx110X\u2011igpu\r\n", "gfx906 gfx1103"),
        ("NAVY_FLOUNDER navi32 Hawk Point Krackan2", "gfx1031 gfx1101 gfx1103 gfx1153"),
        ("Marketing Name:   AMD Radeon™ RX 5600 XT", "gfx1010@36"),
        ("W7500, WX 9100, RX 7900M 16GB", "gfx1102@28 gfx900 gfx1100@72"),
        ("Radeon Pro 5500M/5600M, RX 5600M", "gfx1012@24 gfx1011@40 gfx1010@36"),
        ("Radeon (RX|Pro) 6800(XT) /W6600", "gfx1030@60 gfx1030 gfx1032"),
        ("AMD Radeon RX 6750 GRE 12GB", "gfx1031"),
        ("AMD Ryzen 5 7640U w/ Radeon 760M Graphics", "gfx1103@8"),
        ("AMD Ryzen AI 5 340 w/ Radeon 840M", "gfx1152@4"),
        ("AMD Ryzen 7 255 w/ Radeon 780M Graphics", "gfx1103"),
        ("AMD Ryzen 5 PRO 5650U with Radeon Graphics", "gfx90c"),
        ("Ryzen 7 7700X with RX 9070", "gfx1036 gfx1201@56"),
        ("Ryzen AI 9 475 / 470", "gfx1150 gfx1150"),
        ("RX 7900 XT (gfx1100)", "gfx1100@84"),
        ("gfx1100 (RX 6800)", "gfx1100 gfx1030@60"),
        ("Navi 31 [Radeon RX 6800]", "gfx1100 gfx1030@60"),
        ("Cezanne [Radeon Vega Series / Radeon Vega Mobile Series]", "gfx90c"),
        ("[AMD/ATI] Device 7590 (rev c0)", "gfx1200"),
    ],
)
def test_real_spellings(project, text, meant):
    assert read(project.targets, text) == meant


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Radeon 840M", "may be gfx1152 or gfx1153"),
        ("RX 6750 GRE", "may be gfx1031 or gfx1032"),
        ("Radeon Vega 8 Graphics", "may be gfx902 or gfx90c"),
        ("Radeon Vega 10 Graphics", "names gfx902, which is not a known target"),
        ("AMD Radeon 7800M Series", "names gfx601"),
        ("Radeon HD 7700 Series", "older than gfx803"),
        ("AMD Radeon Graphics", "several targets"),
        ("Ryzen 5 5600X", "which graphics"),
        ("Ryzen AI 9 475 / 480", "which graphics"),
        ("GTX 1030", "NVIDIA"),
        ("gfx906;${MORE}", "not expanded"),
        ("gfx906 -amdgpu_targets_gfx900", "Unknown target"),
        ("EXCLUDED_TARGETS=gfx900", "Unknown target"),
        ("gfx900-gfx906", "Unknown target"),
        ("gfx1030_xnack_plus", "no feature"),
    ],
)
def test_a_refusal_names_its_cause(project, text, message):
    with pytest.raises(UsageError, match=message):
        project.targets.parse(text)


@pytest.mark.parametrize(
    "text", ["gfx1104", "gfx902", "gfx90", "gfx110", "gfx111X", "MI400", "RX 9080", "Navi 34"]
)
def test_no_other_architecture_is_suggested(project, text):
    with pytest.raises(UsageError) as refusal:
        project.targets.parse(text)
    assert refusal.value.message == f'Unknown target "{text}".'


def test_every_name_means_its_target_or_is_refused_with_it(project):
    chips = [(chip, name, "any") for name, listed in NAMES["chips"].items() for chip in listed]
    products = [
        (product, name, units)
        for name, by_units in NAMES["products"].items()
        for units, listed in by_units.items()
        for product in listed
    ]
    texts = [text for text, _, _ in chips + products]
    for text, name, units in chips + products:
        if texts.count(text) > 1 or name not in project.targets.processors:
            with pytest.raises(UsageError, match=name):
                project.targets.parse(text)
        else:
            spelt = name if units == "any" else f"{name}@{units}"
            assert project.targets.listed(text) == project.targets.listed(spelt)


def test_a_product_adds_no_card_to_its_processor(project):
    (target,) = project.targets.parse("RX 5700")
    assert [card.compute_units for card in target.processor.cards] == [40]


@pytest.fixture
def own_table(tmp_path):
    card = {"products": ["RX 5700", "Lab (B)"], "compute_units": 40, "memory_gib": 8}
    processors = {"gfx1010": {"elf_machine": 0x33, "wave": 32, "cards": [card]}}
    table = {"format": 1, "processors": processors, "families": {"gfx101X-dgpu": ["gfx1010"]}}
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels/targets.yaml").write_text(yaml.safe_dump(table))
    return Project(tmp_path).targets


def test_a_projects_own_table_gets_the_bundled_names(own_table):
    assert read(own_table, "Navi 10, RX 5600 XT") == "gfx1010 gfx1010@36"


def test_a_projects_own_names_come_first(own_table):
    assert read(own_table, "RX 5700, gfx101X-dgpu, Lab (B)") == "gfx1010 gfx1010 gfx1010"


def test_a_family_is_not_cut_down_to_a_projects_table(own_table):
    with pytest.raises(UsageError, match="names gfx1011"):
        own_table.parse("RDNA1")
