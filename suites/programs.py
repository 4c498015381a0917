"""How each kind of suite lists its tests, runs some of them, and reports on them."""

import re
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith import Rocsmith
from rocsmith.lock import model
from rocsmith.results.cases import Case
from rocsmith.results.rows import Row
from rocsmith.results.verdict import Device
from rocsmith.services import Services
from rocsmith.spec.project import Project
from suites import sampling
from suites.catalogue import LOCK, TOP, Suite

# Debian's runtime aborts on gfx803 without this.
_TO_START = {"gfx803": {"HSA_DISABLE_IMAGE": "1"}}
_GGML_CASES_AT_ONCE = 300  # One argument has at most 128 KiB.
_GGML_RESULT = re.compile(r"^(.*?)\s+(\w+\(.*\)): (OK|FAIL|not supported)", re.MULTILINE)


@dataclass(frozen=True)
class Order:
    """A suite's sample for all targets."""

    tests: list[str]
    header: str = ""
    """What comes before the tests in rocBLAS's file."""
    as_run: Sequence[str] = ()
    """The tests in the order in which ggml runs them."""


@dataclass(frozen=True)
class GoogleTests:
    """Programs of GoogleTest. A test's name is "PROGRAM: TEST"."""

    suite: Suite
    root: Path

    @property
    def programs(self) -> list[str]:
        files = (self.root / self.suite.folder.lstrip("/")).iterdir()
        return sorted(file.name for file in files if re.fullmatch(self.suite.programs, file.name))

    def order(self, folder: Path) -> Order:
        listings = self._listed(folder, "--gtest_list_tests")
        kinds = sampling.gtest_kinds(self.suite, listings)
        return Order(sampling.spread(kinds, sampling.needed(self.suite)))

    def attempt(
        self, target: str, order: Order, left: Sequence[str] | None, folder: Path
    ) -> tuple[Case, list[Row]]:
        """Run the target's share, or only the tests in `left`. Rows are in the order of the run."""
        tests = sampling.share_of(target, self.suite, order.tests) if left is None else left
        chosen = _by_program(tests)
        lines = [self._line(name, _filter(folder, name, chosen[name])) for name in chosen]
        case = self._run(target, lines, folder)
        owner = {name: program for program, names in chosen.items() for name in names}
        rows = [
            replace(row, name=f"{owner[row.name]}: {row.name}") if row.name in owner else row
            for row in case.tests
        ]
        return case, _with_the_rest(rows, tests)

    def _listed(self, folder: Path, *words: str) -> list[Path]:
        """Run each program with these words, and return the files of their outputs."""
        lines = [f'{self._line(name, *words)} > "$ROCSMITH_OUT"/{name}' for name in self.programs]
        target = "gfx1100" if "gfx1100" in self.suite.targets else self.suite.targets[0]
        self._run(target, lines, folder, device="virtual")
        return [folder / "out/program-output" / target / name for name in self.programs]

    def _line(self, program: str, *words: str) -> str:
        return shlex.join([f"{self.suite.folder}/{program}", *self.suite.options, *words])

    def _run(self, target: str, lines: Sequence[str], folder: Path, device: Device = "cpu") -> Case:
        script = ["status=0", *(f"{line} || status=$?" for line in lines), "exit $status\n"]
        (folder / "run-tests").write_text("\n".join(script))
        result = Rocsmith(TOP, jobs=1).run(
            self.root,
            ["sh", "run-tests"],
            gfx=target,
            env={**self.suite.environment, **_TO_START.get(target, {})},
            device=device,
            no_launch=device == "virtual",
            cwd=folder,
            out=folder / "out",
        )
        return result.cases[0]


class RocblasTests(GoogleTests):
    """rocblas-test, which reads its cases from a file and only then names them."""

    def order(self, folder: Path) -> Order:
        store = Services.of(Project.at(TOP)).store
        (package,) = model.read(LOCK).packages_of("rocblas-cases")
        store.fetch([package])
        header, kinds = sampling.rocblas_kinds(store.verified(package))
        return Order(sampling.spread(kinds, sampling.needed(self.suite)), header)

    def attempt(
        self, target: str, order: Order, left: Sequence[str] | None, folder: Path
    ) -> tuple[Case, list[Row]]:
        cases = sampling.share_of(target, self.suite, order.tests)
        (folder / "sample.data").write_bytes(bytes.fromhex("".join([order.header, *cases])))
        (program,) = self.programs
        chosen = [_filter(folder, program, left)] if left else []
        case = self._run(target, [self._line(program, "--data", "sample.data", *chosen)], folder)
        return case, _with_the_rest(case.tests, left or ())


class GgmlTests(GoogleTests):
    """test-backend-ops, which has no framework and prints a line for each case."""

    def order(self, folder: Path) -> Order:
        (table,) = self._listed(folder, "support", "--output", "csv")
        small = sampling.small_ggml_cases(self.suite, table.read_text())
        tests = sampling.spread(sampling.ggml_kinds(small), sampling.needed(self.suite))
        return Order(tests, as_run=small)

    def attempt(
        self, target: str, order: Order, left: Sequence[str] | None, folder: Path
    ) -> tuple[Case, list[Row]]:
        chosen = set(sampling.share_of(target, self.suite, order.tests) if left is None else left)
        tests = [test for test in order.as_run if test in chosen]
        (program,) = self.programs
        lines = [
            self._line(program, "-o", ",".join(tests[start : start + _GGML_CASES_AT_ONCE]))
            for start in range(0, len(tests), _GGML_CASES_AT_ONCE)
        ]
        case = self._run(target, lines, folder)
        rows = ggml_rows(case.log)
        if case.exit_status == 1 and any(row.status == "fail" for row in rows):
            # That status only repeats that a case has failed.
            others = (found for found in case.findings if found.code != "crashed")
            case = replace(case, findings=tuple(others))
        return case, _with_the_rest(rows, tests)


def ggml_rows(log: str) -> list[Row]:
    """Read the output of test-backend-ops. A case that runs twice must pass twice."""
    rows: dict[str, Row] = {}
    for said, name, word in _GGML_RESULT.findall(re.sub(r"\x1b\[[\d;]*m", "", log)):
        if word == "FAIL":
            rows[name] = Row(name, "fail", said.strip())
        else:
            rows.setdefault(name, Row(name, "pass" if word == "OK" else "skip"))
    return list(rows.values())


def opened(suite: Suite) -> GoogleTests:
    """Download and unpack a suite."""
    root = Services.of(Project.at(TOP)).roots.root(model.read(LOCK), suite.root).top
    kinds = {"gtest": GoogleTests, "rocblas": RocblasTests, "ggml": GgmlTests}
    return kinds[suite.kind](suite, root)


def _by_program(tests: Sequence[str]) -> Mapping[str, list[str]]:
    chosen = defaultdict(list)
    for test in sorted(tests):
        program, _, name = test.partition(": ")
        chosen[program].append(name)
    return chosen


def _filter(folder: Path, program: str, names: Sequence[str]) -> str:
    """Return an option that selects tests. They are in a file, as they may be many."""
    (folder / f"{program}.flags").write_text(f"--gtest_filter={':'.join(names)}\n")
    return f"--gtest_flagfile={program}.flags"


def _with_the_rest(rows: Sequence[Row], asked: Sequence[str]) -> list[Row]:
    """Add the tests that were asked for and never reported, so that none is lost."""
    reported = {row.name for row in rows}
    missing = (name for name in asked if name not in reported)
    return [*rows, *(Row(name, "not-run", "Its program did not report it.") for name in missing)]
