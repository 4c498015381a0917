import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocsmith.errors import UsageError
from rocsmith.knowledge import known
from rocsmith.libraries.miopen import kdb

NAMES = known("spec/target_names.yaml")


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("GFX1201", "gfx1201"),
        ("gfx803;gfx908:xnack-;gfx942:xnack+", "gfx803 gfx908:xnack- gfx942:xnack+"),
        (" gfx1101, gfx1100 gfx1101,", "gfx1101 gfx1100"),
        ('["gfx906", "gfx900"]', "gfx906 gfx900"),
        ("gfx942:xnack-:sramecc+", "gfx942:sramecc+:xnack-"),
        ("gfx908-xnack+", "gfx908:xnack+"),
        ("hipv4-amdgcn-amd-amdhsa--gfx906:xnack-", "gfx906:xnack-"),
        ("gfx103X-dgpu", "gfx1030 gfx1031 gfx1032 gfx1034"),
        ("gfx10-3-generic gfx9-generic:xnack-", "gfx10-3-generic gfx9-generic:xnack-"),
        ("11.0.2 9.0.10", "gfx1102 gfx90a"),
        ("MI250X mi300a", "gfx90a@110 gfx942@228"),
        ("AMD Radeon RX 7900 XT gfx906 rx6800", "gfx1100@84 gfx906 gfx1030@60"),
        ("Radeon VII, RX Vega 56, 6950 XT", "gfx906 gfx900@56 gfx1030@80"),
        ("gfx1030@54", "gfx1030@54"),
        ("gfx1100/gfx1201", "gfx1100 gfx1201"),
        ("gfx90a / gfx942 gfx1030", "gfx90a gfx942 gfx1030"),
        ("MI210/RX 7600/10.3.0/", "gfx90a gfx1102 gfx1030"),
        ("RX 7900 XT/XTX", "gfx1100@84 gfx1100"),
        ("AMD Instinct MI250X / MI250", "gfx90a@110"),
        ("AMD Instinct MI250X/MI100 gfx1102", "gfx90a@110 gfx908 gfx1102"),
        ("Navi 31/Navi 33 [Radeon RX 7600/7600 XT]", "gfx1100 gfx1102"),
        ("Navi 31 Fiji [Radeon R9 FURY / NANO Series]", "gfx1100 gfx803"),
        ("Navi 31 gfx90a [gfx942]", "gfx1100 gfx90a gfx942"),
        ("Aldebaran/MI200 [Instinct MI210], Vega 10 XL/XT [Radeon RX Vega 56/64]", "gfx90a gfx900"),
        ("gfx90a, [AMD/ATI] Navi 21 GL-XL [Radeon PRO W6800]", "gfx90a gfx1030"),
        (
            "gfx90a 03:00.0 VGA compatible controller [0300]: Advanced Micro Devices, Inc. "
            "[AMD/ATI] Navi 33 [Radeon RX 7600/7600 XT] [1002:7480] (rev cf)",
            "gfx90a gfx1102",
        ),
    ],
)
def test_spellings(project, text, meant):
    assert " ".join(map(str, project.targets.parse(text))) == meant


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gfx000", "lists the CPU"),
        ("gxf1102", 'Did you mean "gfx1102"'),
        ("gfx1030:xnack-", 'gfx1030 has no feature "xnack"'),
        ("gfx90a:xnack+:xnack-", "both on and off"),
        ("RX 7600 XL", 'Unknown target "XL"'),
        (" , ", "empty"),
        ("gfx1100/gfx9999", 'Unknown target "gfx9999"'),
        ("AMD Radeon RX 7600/nonsense", 'Unknown target "nonsense"'),
        ("nonsense [AMD/ATI] Navi 33", 'Unknown target "nonsense'),
        ("gfx11-generic@32", "generic target"),
    ],
)
def test_what_is_no_target_is_refused(project, text, message):
    with pytest.raises(UsageError, match=message):
        project.targets.parse(text)


def test_every_product_names_its_own_card(project):
    for processor in project.targets.processors.values():
        for card in processor.cards:
            for product in card.products:
                assert [target.card for target in project.targets.listed(product)] == [card]


@given(st.data())
def test_no_part_of_a_list_is_ignored(project, data):
    table = project.targets
    spellings = {name: name for name in table.processors}
    chips = {name: NAMES["chips"][name][0] for name in NAMES["chips"] if name in table.processors}
    spellings |= {f"{chip} [Radeon A/B]": name for name, chip in chips.items()}
    spellings |= {f"[AMD/ATI] {chip}": name for name, chip in chips.items()}
    spellings |= {"RX Vega": "gfx900", "R9700": "gfx1201", "AMD Ryzen 7 7840U": "gfx1103"}
    for name, processor in table.processors.items():
        spellings |= {card.products[0]: name for card in processor.cards}
    parts = data.draw(st.lists(st.sampled_from(sorted(spellings)), min_size=2, max_size=4))
    separator = data.draw(st.sampled_from([",", ";", " ", "/", " / ", "\n"]))
    parsed = table.parse(separator.join(parts))
    assert {target.name for target in parsed} == {spellings[part] for part in parts}


@given(st.data())
def test_a_target_parses_back_from_its_own_spelling(project, data):
    name = data.draw(st.sampled_from(sorted(project.targets.processors)))
    features = project.targets.processors[name].features
    signs = [data.draw(st.sampled_from(["", f":{f}+", f":{f}-"])) for f in features]
    (target,) = project.targets.parse(name + "".join(signs))
    for card in target.on_every_card():
        assert project.targets.parse(str(card)) == (card,)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("RX 6900 XT", ("gfx1030_40.kdb", "gfx1030.kdb")),
        ("MI60", ("gfx906_64.kdb", "gfx906.kdb")),
        ("MI300X", ("gfx942130.kdb", "gfx942.kdb")),
        ("gfx90a:xnack+", ("gfx90a_xnack68.kdb", "gfx90a_xnack.kdb")),
    ],
)
def test_database_names(project, text, names):
    assert kdb.kernel_db_names(*project.targets.parse(text)) == names
