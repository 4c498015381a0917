"""python -m benchmarks.gtest LOGS [TEST]...: a seeded sample of MIOpen's own tests, on the CPU.

It prints a line for each test and then the counts, and leaves each test's output in LOGS.
"""

import random
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.measuring import TOP, stack
from rocsmith.check.running.programs import Program, run_program
from rocsmith.device.testbed import Testbed
from rocsmith.lock import model
from rocsmith.report import terminal
from rocsmith.subjects.subject import Subject

GTEST = "/usr/libexec/rocm/libmiopen1-tests/miopen_gtest"
SEED, SAMPLE, TIMEOUT_SECONDS, TARGET = 0, 100, 60, "gfx1102"


def gpu_tests(bed: Testbed) -> list[str]:
    names, suite = [], ""
    for line in bed.sandbox.run([GTEST, "--gtest_list_tests"]).check("Listing").splitlines():
        if re.match(r"\S+\.(\s|$)", line):
            suite = line.split()[0]
        elif line.startswith("  ") and re.search(r"(^|/)GPU_", suite) and "DISABLED" not in line:
            names.append(suite + line.split()[0])
    return names


def outcome(bed: Testbed, logs: Path, name: str) -> str:
    program = Program((GTEST, f"--gtest_filter={name}"), name, timeout=TIMEOUT_SECONDS)
    case = run_program(bed, program, "cpu")
    (logs / f"{program.title}.log").write_text(case.log)
    status, errors = case.status, [found for found in case.findings if found.severity == "error"]
    said = f"{errors[0].code}: {errors[0].message}" if errors else case.reason
    if "[  SKIPPED ] 1 test" in case.log and not case.launches:
        status, said = "skips-itself", ""
    terminal.line(f"{status}\t{name}\t{said}")
    return status


def main(logs: Path, names: list[str]) -> None:
    inputs = stack()
    services, lock = inputs.services, model.read(TOP / "tests/tools/lockfiles/programs.lock")
    (repair,) = (r for r in inputs.spec.recipes["miopen"].repairs if r.environment)
    subject = Subject(
        "MIOpen's tests", services.roots.root(lock, "miopen-tests"), (), repair.environment
    )
    logs.mkdir(parents=True, exist_ok=True)
    with services.cache.scratch() as compiled:
        subject = replace(subject, compiler_cache=compiled)
        bed = services.testbeds.virtual(subject, inputs.project.targets.named(TARGET))
        every = gpu_tests(bed)
        names = names or random.Random(SEED).sample(every, SAMPLE)
        counts = Counter(services.pool.map(lambda name: outcome(bed, logs, name), names))
    terminal.line(f"{len(names)} of {len(every)} GPU tests: {dict(counts)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
