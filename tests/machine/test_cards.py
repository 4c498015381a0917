"""A machine with several cards, as HIP sees it."""

import re

import pytest

from tests.support import errors, rocsmith

BREAKS = "other-gpu-breaks-program"


def listed(case):
    """Return each card's target, name, GiB, whether it is an APU, and its waves."""
    return [line.split("|") for line in re.findall(r"^card\|(.*)", case.log, re.MULTILINE)]


def targets(case):
    return [card[0] for card in listed(case)]


def test_each_card_has_its_own_name_memory_and_waves(run):
    case = run("./cards list memory", "gfx1036,gfx906,RX 7900 XT", launches=False, device="virtual")
    assert case.status == "pass", case.log
    assert listed(case) == [
        ["gfx1036", "AMD Radeon 610M", "4", "1", "64"],
        ["gfx906:sramecc+:xnack-", "AMD Instinct MI60 / MI50", "16", "0", "40"],
        ["gfx1100", "AMD Radeon RX 7900 XT", "20", "0", "64"],
    ]


def test_each_card_executes_its_own_code_and_reaches_the_others_memory(run):
    case = run("./cards first last copy reach", "gfx90a,gfx1102")
    assert case.status == "pass", case.log
    assert case.launches == 3
    assert [(card.device, card.launches) for card in case.beside] == [("gfx90a", 1)]


@pytest.mark.parametrize("device", ["cpu", "virtual"])
def test_a_kernel_may_not_use_another_cards_buffer_without_peer_access(run, device):
    (fault, *_) = run("./cards trespass", "gfx1102,gfx1102", device=device).findings
    assert fault.code == "memory-access-fault"
    assert "without hipDeviceEnablePeerAccess" in fault.detail


def test_the_variables_choose_and_order_cards_as_on_a_real_machine(run):
    script = """
        ROCR_VISIBLE_DEVICES=2,0 ./cards list
        ROCR_VISIBLE_DEVICES=1,2 HIP_VISIBLE_DEVICES=1 ./cards list last
    """
    assert targets(run(script, "gfx1030,gfx1100,gfx1102")) == ["gfx1102", "gfx1030", "gfx1102"]


def test_kernels_on_another_target_alone_are_no_pass(run):
    case = run("./cards first", "gfx1030,gfx1102")
    assert case.status == "not-run"
    assert "only on the cards beside" in case.reason


def test_a_program_that_passes_only_alone_is_told_so_with_the_code_that_it_lacks(run):
    case = run("./gfx1102-only last", "gfx1036,gfx1102")
    assert [(found.code, found.target) for found in case.findings] == [
        (BREAKS, "gfx1102"),
        ("code-object-missing-for-target", "gfx1036"),
    ]


def test_a_program_that_fails_alone_too_does_not_blame_the_other_card(run):
    assert errors(run("./cards last; false", "gfx1030,gfx1102").findings) == {"crashed"}


@pytest.mark.parametrize(
    ("cards", "variables", "name"),
    [
        ("gfx90c", {}, "gfx90c:xnack+"),
        ("gfx90c:xnack-", {}, "gfx90c:xnack-"),
        ("gfx1030,gfx90c", {}, "gfx90c:xnack-"),
        ("gfx1010", {"HSA_XNACK": "1"}, "gfx1010:xnack-"),
    ],
)
def test_xnack_starts_as_linux_has_it(run, cards, variables, name):
    case = run("./cards list", cards, launches=False, device="virtual", **variables)
    assert targets(case)[-1] == name


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--gfx gfx1010:xnack+", "never turns xnack on"),
        ("--gfx gfx90a:xnack+ --beside gfx1036", "has a gfx1036"),
        ("--gfx gfx90a --beside gfx908:xnack+", "one mode for all cards"),
        ("--gfx gfx90a --beside gfx11-generic", "is a generic target"),
        ("--gfx gfx90a --beside gfx1030 --device gpu", "cannot go with --device gpu"),
        (f"--gfx gfx90a --beside {'gfx90a,' * 16}", "room for 15 cards"),
    ],
)
def test_a_machine_that_cannot_be_is_refused(debians, tmp_path, options, said):
    ran = rocsmith("run", debians.tree.top, *options.split(), "--out", tmp_path, "--", "true")
    assert ran.status == 2
    assert said in " ".join(ran.stderr.split())


def test_a_workload_runs_on_the_card_under_test(services, inputs, tmp_path):
    upstream = services.roots.root(inputs.lock, "upstream").top
    options = ("--workload=numerics-gemm-fp32-nn", "--device=cpu", "--json", "--out", tmp_path)
    ran = rocsmith("smoke", upstream, "--gfx=gfx1102", "--beside=gfx90a,gfx90a", *options)
    (case,) = ran.json["cases"]
    assert case["status"] == "pass"
    assert case["beside"] == [{"device": "gfx90a", "launches": 0}] * 2


class TestOurStack:
    def test_it_hides_the_cards_that_it_has_no_code_for_but_not_from_a_child(self, run, installed):
        cards = "gfx1150,gfx1103,gfx1030,gfx1102"
        case = run("./gfx1102-only list last child", cards, subject=installed)
        assert case.status == "pass", case.log
        assert targets(case) == ["gfx1102", "gfx1102"]  # The first is the gfx1103 that it serves.
        assert "child|unset" in case.log

    def test_it_hides_none_if_the_user_has_chosen(self, run, installed):
        names = ("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
        script = "\n".join(f"{name}=0 ./cards list" for name in names)
        case = run(script, "gfx1030,gfx1102", subject=installed, launches=False, device="virtual")
        assert targets(case) == ["gfx1030"] * 3

    def test_it_hides_none_if_it_has_code_for_none(self, run, installed):
        assert run("./cards last", "gfx90a,gfx1030", subject=installed).status == "pass"
