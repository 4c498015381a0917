"""The cost of reporting many tests. `python -m benchmarks.reports COUNT FOLDER` writes a report."""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Figure, python
from rocsmith.check.running.suites import junit
from rocsmith.findings import finding
from rocsmith.report import screen
from rocsmith.report.folder import OutputFolder
from rocsmith.results.cases import Case
from rocsmith.results.result import Result, TestResults
from rocsmith.results.verdict import Observed

_FAILURE = f'<failure message="{"Expected equality of these values. " * 20}"/>'


def many_tests() -> Iterator[Figure]:
    """Read a program's XML and write every report, with a baseline. Linear time gives 10."""
    runs = []
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as name:
            python("benchmarks.reports", count, name)
            _, peak = python("benchmarks.reports", count, name)
            runs.append((float(Path(name, "seconds").read_text()), peak))
    (small, _), (large, peak) = runs
    yield Figure("100,000 tests", large, "10,000", small, megabytes=peak)


def _report(count: int, folder: Path) -> None:
    """Report tests of which a tenth fail, and save the CPU time that this took."""
    with (folder / "tests.xml").open("w") as xml:
        xml.write("<testsuite>")
        for number in range(count):
            name = f"blas3_gemm/quick_gemm_small_f32_r_NN_{number}_64_64_1_64_64_0_64"
            outcome = {0: _FAILURE, 1: "<skipped/>"}.get(number % 10, "")
            xml.write(f'<testcase classname="_/gemm" name="{name}">{outcome}</testcase>\n')
        xml.write("</testsuite>")
    began = time.process_time()
    case = Case(
        "suite",
        "gfx1100",
        Observed(level="executed"),
        device="gfx1100",
        launches=1,
        instructions=1,
        findings=(finding("test-failed", "It is one in ten.", target="gfx1100"),),
        tests=tuple(junit.read(folder / "tests.xml").rows),
    )
    out = folder / "out"
    with OutputFolder.open(out, "suite", baseline=out if out.exists() else None) as reports:
        screen.show(reports.write(Result("suite", tested=TestResults((case,)))))
    (folder / "seconds").write_text(str(time.process_time() - began))


if __name__ == "__main__":
    _report(int(sys.argv[1]), Path(sys.argv[2]))
