"""What a person sees in a terminal. To accept a new snapshot, set UPDATE_SNAPSHOTS=1."""

import itertools
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

from rocsmith.findings import catalogue, finding
from rocsmith.report import builds, screen, steps, terminal
from rocsmith.report.document import Report
from rocsmith.report.markdown import markdown
from rocsmith.report.page import page
from rocsmith.results.cases import Case, KernelUse
from rocsmith.results.coverage import Coverage
from rocsmith.results.result import Result, TestResults
from rocsmith.results.rows import Row
from rocsmith.results.sections import (
    Artifact,
    Audited,
    Built,
    CardSupport,
    KeptFiles,
    LibrarySize,
    Slimmed,
)
from rocsmith.results.verdict import Observed
from rocsmith.spec.recipe import Limit
from tests.support import rocsmith

SNAPSHOTS = Path(__file__).with_name("snapshots")
TARGETS = [f"gfx{number}" for number in range(1100, 1128)]
LIBRARY = "/opt/my rocm/lib/x86_64-linux-gnu/librocblas.so.5"
MISSING = "code-object-missing-for-target"


def case(name, target, level="executed", **more):
    seen = Observed(level=level, completed=True)
    return Case(name, target, seen, device=target, launches=2, instructions=9, **more)


def result_of(subject, cases, findings=(), **more):
    tested = TestResults(tuple(cases), tuple(findings))
    return Result(subject, tested=tested, out=Path("dist"), **more)


def a_pass():
    """A release for 28 targets, with a test of its own, many workloads and a warning."""
    own = {"is_program": True, "tests": (Row("counts", "pass"), Row("edges", "pass"))}
    cases = [case("blur.ctest", target, **own) for target in TARGETS]
    cases += (case(f"conv-{n}", target, "compiled") for target in TARGETS for n in range(12))
    cases += (case(f"numerics-{n}", target) for target in TARGETS for n in range(3))
    slow = (finding("only-fallback-solvers", "It is conv-1.", target=name) for name in TARGETS[1:])
    return result_of(
        "blur",
        cases,
        slow,
        built=Built(limits=(Limit(workload="lstm-long", finding="index-overflow", why="Large."),)),
        artifacts=tuple(Artifact(f"blur-{name}.deb", "deb", "0" * 64, 10**6) for name in TARGETS),
    )


def a_failure():
    found = finding(MISSING, f"{LIBRARY} has code for gfx1100 only.", target="gfx90a:xnack-")
    cases = [case("gemm", "gfx90a:xnack-", findings=(found,)), case("gemm", "gfx1100")]
    return result_of("my-rocm", cases)


def a_suite():
    def run(target, failures):
        tests = [Row(f"Blur.Size/{number}", "pass") for number in range(1200)]
        tests.append(Row("Blur.Half", "skip"))
        for name in ("Blur.Edges", "Count.Votes"):
            tests.append(
                Row(name, "fail", failures[name]) if name in failures else Row(name, "pass")
            )
        found = (finding("test-failed", "It is Blur.Edges.", target=target),)
        kernels = (KernelUse("_Z4blurPKfPfi", "executed", 2),)
        return case(
            "blur.ctest",
            target,
            is_program=True,
            tests=tuple(tests),
            findings=found,
            kernels=kernels,
        )

    edges = {"Blur.Edges": "edges.cpp:31: Failure\nExpected: 0.5\nActual: 0.25\nAt row 7"}
    votes = {"Count.Votes": "CTest says: Failed\nMIOpen(HIP): Warning [Db] None\n64, not 100"}
    return result_of("blur", [run("gfx90a", edges | votes), run("gfx1100", edges)])


def a_crowded_pass():
    """A pass with every warning and note there is, and other outcomes on each target."""
    mild = [code for code, kind in catalogue().items() if kind.severity != "error"]
    cases = [
        case(f"suite-{n}", target, is_program=True, tests=(Row("a", "pass"),) * (at + 1)).noting(
            target
        )
        for at, target in enumerate(TARGETS)
        for n in range(9)
    ]
    cases += (case(f"big-{target}", target).observing(obstacle=target) for target in TARGETS)
    cases += (case("huge", target, sampled=True) for target in TARGETS[::2])
    findings = tuple(finding(code, "Seen.", target=name) for code in mild for name in TARGETS[::2])
    crowded = a_pass().joined(TestResults(tuple(cases), findings))
    return replace(crowded, changes={"New tests": TARGETS, "Sizes": TARGETS})


def an_audit():
    names = [f"librocm-part-{number}.so.1" for number in range(40)]
    libraries = tuple(Coverage(name, tuple(TARGETS), (), None, f"/lib/{name}") for name in names)
    cards = tuple(CardSupport(target, tuple(names[:at])) for at, target in enumerate(TARGETS))
    return Result("rocm", tested=TestResults(coverage=libraries), audited=Audited(cards))


def a_slimming():
    sizes = tuple(LibrarySize(f"lib{number}.so", 9000, 1000) for number in range(40))
    kept = tuple(KeptFiles(f"/opt/{number}", ("a.bin",), "is unknown") for number in range(30))
    return result_of("rocm", [case("gemm", "gfx90a")], slimmed=Slimmed(sizes, kept, Path("small")))


@pytest.fixture
def shown(monkeypatch, capsys):
    def show(result, columns=80, *, verbose=False):
        monkeypatch.setenv("COLUMNS", str(columns))
        screen.show(result, verbose=verbose)
        return capsys.readouterr().out

    return show


@pytest.mark.parametrize("made", [a_pass, a_failure, a_suite])
def test_the_output_at_80_columns_is_the_snapshot(shown, made):
    snapshot, text = SNAPSHOTS / f"{made.__name__[2:]}.txt", shown(made())
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(text)
    assert text == snapshot.read_text()


@pytest.mark.parametrize("made", [a_pass, a_crowded_pass, an_audit, a_slimming])
def test_a_pass_fits_on_one_screen_and_ends_with_its_verdict(shown, made):
    lines = shown(made()).splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
    assert lines[-1].startswith("PASS")


def test_verbose_has_what_a_screen_leaves_out(shown):
    crowded = a_crowded_pass()
    words = set(shown(crowded, verbose=True).split())
    assert {found.code for found in crowded.findings} <= words
    assert {made.workload for made in crowded.cases} <= words
    assert {f"dist/{file.path}" for file in crowded.artifacts} <= words


def test_a_run_that_is_no_pass_starts_with_the_reason(shown):
    stopped = case("gemm", "gfx90a").observing(obstacle="It is too large.")
    lines = shown(result_of("rocm", [stopped])).splitlines()
    assert lines[:2] == ["not-run  gemm  gfx90a", "  It is too large."]
    assert lines[-1] == "NOT-RUN  rocm: 1 not run, on gfx90a."


@pytest.mark.parametrize("verbose", [False, True])
@pytest.mark.parametrize("columns", [1, 20, 41, 60, 80, 100])
def test_no_width_breaks_a_code_a_target_or_a_path(shown, columns, verbose):
    text = shown(a_failure(), columns, verbose=verbose)
    assert set(text.replace(":\n", "\n").replace(": ", " ").split()) >= {MISSING, "gfx90a:xnack-"}
    assert LIBRARY in text
    wide = shown(a_failure(), 1000, verbose=verbose)
    assert set(re.findall(r"[^\s:]+", text)) <= set(re.findall(r"[^\s:]+", wide))


@pytest.mark.parametrize("columns", [30, 45, 60, 80])
def test_a_table_keeps_its_words_and_its_width(monkeypatch, capsys, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    row = ("gfx90a:xnack-", "a few words of ordinary prose", "/usr/lib/librocblas.so.5")
    terminal.table(("Target", "Why", "File"), [row])
    text = capsys.readouterr().out
    assert set(" ".join(row).split()) <= set(text.split())
    assert max(map(len, text.splitlines())) <= columns


def test_a_piped_command_honours_columns():
    lines = rocsmith("targets", env={"COLUMNS": 80}).stdout.splitlines()
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize(("verbose", "fits"), [(False, True), (True, False)])
def test_the_builds_for_many_targets_fit_unless_verbose(capsys, verbose, fits):
    pairs = itertools.product(("hip", "rocblas", "miopen"), TARGETS)
    rows = [builds.Row(recipe, name, "built", [Path("/cache", name)]) for recipe, name in pairs]
    builds.show(rows, "Folder", verbose=verbose)
    lines = capsys.readouterr().out.splitlines()
    assert (len(lines) < 24) == fits
    assert lines[-1].startswith("84 builds: 84 built.")


def test_a_long_plan_still_says_why(capsys):
    rows = [builds.Row("hip", name, "build", ["the patch changed"]) for name in TARGETS]
    builds.show(rows, "Why", verbose=False)
    assert "hip     all 28 targets  build   the patch changed" in capsys.readouterr().out


def test_mixed_evidence_is_one_statement_that_says_which_cases_each_claim_is_of():
    report = Report.of(a_pass())
    (statement,) = report.evidence
    assert "In 112 cases, an interpreter ran" in statement
    assert "In 336 cases, the kernels were only launched" in statement
    assert markdown(report).split("\n\n")[1] == statement
    html = page(report, {made.log: "" for made in report.cases})
    assert html.count("Evidence: ") == 1
    assert html.index("blur.ctest") < html.index("conv-0")


def test_a_sampled_case_claims_no_result():
    (statement,) = result_of("rocm", [case("huge", "gfx90a", sampled=True)]).evidence
    assert "checked only their memory accesses" in statement
    assert "NumPy" not in statement


@pytest.mark.parametrize(
    ("verbose", "is_slow", "is_logged"),
    [(False, False, False), (False, True, True), (True, False, True)],
)
def test_a_log_keeps_only_slow_steps_unless_verbose(
    monkeypatch, capsys, verbose, is_slow, is_logged
):
    if is_slow:
        monkeypatch.setattr(steps, "_SLOW_SECONDS", 0)
    with steps.TerminalProgress(verbose=verbose).step("Download", 10) as advance:
        advance(5)
    assert ("Download" in capsys.readouterr().err) == is_logged


def test_a_terminal_keeps_no_line_for_a_slow_step(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(steps, "_SLOW_SECONDS", 0)
    with steps.TerminalProgress().step("Pack", None):
        pass
    drawn = capsys.readouterr().err
    assert "Pack" in drawn
    assert not re.search(r"Pack: [\d.]+ s", drawn)
