"""MIOpen, which runs every workload but GEMMs."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from rocsmith.findings import Finding
from rocsmith.knowledge import known
from rocsmith.libraries.library import Library, LogRules, Mode, Solver
from rocsmith.libraries.miopen import compiler_checks, database_checks, model_checks, solvers
from rocsmith.libraries.miopen.installation import Installation
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Conv, Gemm, Workload
from rocsmith.subjects.sandbox import Sandbox
from rocsmith.subjects.scope import Scope
from rocsmith.subjects.subject import Subject

_GRADIENTS_IN_BF16 = known("libraries/miopen/rules.yaml")["gradients_in_bf16"]
_NORMAL_FIND = {"MIOPEN_FIND_MODE": "NORMAL"}
_LOG = LogRules(
    # A missing model is logged only at level 6. Level 5 is enough to name the solvers that apply.
    for_workloads={"MIOPEN_LOG_LEVEL": "6"},
    for_programs={"MIOPEN_LOG_LEVEL": "5"},
    # This logs each workload as a MIOpenDriver command.
    forced={"MIOPEN_ENABLE_LOGGING_CMD": "1"},
    # Find carries on after a solver fails, so the run succeeds and only the log shows the fault.
    error=re.compile(r"^MIOpen(?:\(\w+\))?:? (?:Error|Fatal)\b.*", re.MULTILINE),
    chatter=re.compile(
        r"^MIOpen\(\w+\): Info2? (?!.*(?:\.model|Exception|Error)).*\n", re.MULTILINE
    ),
    workload=re.compile(rb"MIOpenDriver [^\n]{1,1000}"),
)


class MIOpen(Library):
    name = "MIOpen"
    stem = "libMIOpen"
    probe = "workloads.so"
    data_files = "/miopen/"
    borrowed_files = r"/include/|/amdgcn/bitcode/|/lib/gcc/|/(amd)?clang[^/]*$"
    log = _LOG
    needs_its_compiles = True
    loads_runtime = True

    def installation(self, subject: Subject) -> Installation:
        """Return the subject's MIOpen, or raise UsageError."""
        return Installation(subject, self.require(subject))

    def runs(self, workload: Workload) -> bool:
        return not isinstance(workload, Gemm)

    def modes(self, workload: Workload) -> Sequence[Mode]:
        names = workload.find if isinstance(workload, Conv) else ["default"]
        return [
            Mode(name, f"find mode {name}", _NORMAL_FIND if name == "normal" else {})
            for name in dict.fromkeys(names)
        ]

    def computing_mode(self, workload: Workload) -> Mode:
        return Mode("every", title="every solver", environment=_NORMAL_FIND)

    def without_kernel_db(self, subject: Subject, sandbox: Sandbox) -> Sandbox:
        return sandbox.hiding(self.installation(subject).database_folder, "*.kdb")

    def narrowest_type(self, target: Target, workload: Workload) -> str:
        is_fp16_conv = isinstance(workload, Conv) and workload.dtype == "fp16"
        return "bf16" if is_fp16_conv and target.name in _GRADIENTS_IN_BF16 else workload.dtype

    def solvers_run(self, log: str) -> Mapping[int | None, Solver]:
        found: dict[int | None, Solver] = {None: Solver("MIOpen's LSTM")}
        for number, name in solvers.by_number(log).items():
            found[number] = Solver(name, rounds_each_term=solvers.rounds_each_term(name))
        return found

    def solvers_missed(self, log: str) -> set[str]:
        return solvers.applicable(log) - set(solvers.by_number(log).values())

    def solvers_applied(
        self, case: str, target: Target, logs: Sequence[str]
    ) -> tuple[set[str], list[Finding]]:
        applied = solvers.applied(logs)
        return set[str]().union(*applied.values()), list(solvers.slow(case, target.name, applied))

    def audit(self, scope: Scope) -> Iterator[Finding]:
        miopen = self.installation(scope.subject)
        yield from compiler_checks.check(miopen)
        yield from model_checks.check(scope, miopen)
        yield from database_checks.check(scope, miopen)

    def audit_databases(self, scope: Scope) -> Iterable[Finding]:
        return database_checks.check(scope, self.installation(scope.subject))

    def data_folders(self, subject: Subject) -> Sequence[str]:
        return [self.installation(subject).database_folder]


MIOPEN = MIOpen()
