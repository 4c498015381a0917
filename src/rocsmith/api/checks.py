"""The methods of Rocsmith that check a subject or find the cause of a failure."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

from rocsmith.api.arguments import (
    Names,
    Paths,
    StrPath,
    base_name,
    chosen_workloads,
    command_words,
    joined,
    known_device,
    log_file,
    optional_path,
    seconds,
    subject_request,
    target_choice,
    variables,
    words,
)
from rocsmith.api.session import Session
from rocsmith.check.audit.command import audit_subject
from rocsmith.check.bisect import Bisection, BisectRequest, bisect_locks
from rocsmith.check.examining import Examiner
from rocsmith.check.precompile import precompile_subject
from rocsmith.check.run import run_in_subject
from rocsmith.check.running.programs import Program
from rocsmith.check.smoke import smoke_subject
from rocsmith.check.workloads.cases import TIMEOUT_SECONDS
from rocsmith.check.workloads.suite import default_workloads
from rocsmith.device import binaries
from rocsmith.errors import UsageError
from rocsmith.lock import model
from rocsmith.release.as_subject import StackSubjects
from rocsmith.report.folder import prepare
from rocsmith.report.takeover import REPORTS
from rocsmith.results.result import Result
from rocsmith.results.verdict import Device
from rocsmith.services import Services
from rocsmith.slim.command import slim_subject
from rocsmith.slim.proof import Trials
from rocsmith.spec.project import Project
from rocsmith.spec.targets import Target
from rocsmith.triage import reading
from rocsmith.triage.reading import Triage
from rocsmith.triage.repro import write_repro


class CheckCommands(Session):
    def audit(
        self,
        subject: Paths,
        *,
        base: StrPath | None = None,
        gfx: Names | None = None,
        env: Mapping[str, str] | None = None,
        out: StrPath | None = None,
    ) -> Result:
        """Find what will break in a ROCm build by reading its files."""
        with self._reporting_to(out, subject, inputs=[base]) as (services, project, folder):
            request = subject_request(project, subject, base=base, gfx=gfx, env=env)
            return folder.write(audit_subject(_examiner(services, project), request))

    def smoke(
        self,
        subject: Paths,
        *,
        base: StrPath | None = None,
        gfx: Names | None = None,
        env: Mapping[str, str] | None = None,
        workloads: Paths = (),
        device: Device = "auto",
        beside: Names | None = None,
        kernel_db: bool = True,
        timeout: float = TIMEOUT_SECONDS,
        out: StrPath | None = None,
        baseline: StrPath | None = None,
    ) -> Result:
        """Run workloads through a subject's MIOpen. Reports are written only if `out` is given."""
        reporting = self._reporting_to(out, subject, inputs=[base, workloads], baseline=baseline)
        with reporting as (services, project, folder):
            request = subject_request(project, subject, base=base, gfx=gfx, env=env, beside=beside)
            result = smoke_subject(
                _examiner(services, project),
                request,
                chosen_workloads(project, workloads),
                device=known_device(device),
                kernel_db=kernel_db,
                timeout=seconds(timeout),
            )
            return folder.write(result)

    def run(
        self,
        subject: Paths,
        command: Sequence[StrPath],
        *,
        base: StrPath | None = None,
        gfx: Names | None = None,
        env: Mapping[str, str] | None = None,
        device: Device = "auto",
        beside: Names | None = None,
        timeout: float | None = None,
        no_launch: bool = False,
        cwd: StrPath = ".",
        out: StrPath | None = None,
        baseline: StrPath | None = None,
    ) -> Result:
        """Run a program in a subject once for each target. It sees a throwaway copy of `cwd`.

        `timeout` is for the whole run. The default is 600 seconds for each of its tests.
        """
        inputs = [base, _mentioned(command, cwd, env)]
        reporting = self._reporting_to(out, subject, inputs=inputs, baseline=baseline)
        with reporting as (services, project, folder):
            if not (program := _program(command, cwd, timeout, launches=not no_launch)):
                raise UsageError("There is no command to run.", fix="Write it last, after --.")
            request = subject_request(project, subject, base=base, gfx=gfx, env=env, beside=beside)
            result = run_in_subject(
                _examiner(services, project),
                request,
                program,
                device=known_device(device),
                output=folder.program_output,
            )
            return folder.write(result)

    def slim(
        self,
        subject: StrPath,
        command: Sequence[StrPath] = (),
        *,
        gfx: Names,
        out: StrPath | None = None,
        base: StrPath | None = None,
        env: Mapping[str, str] | None = None,
        workloads: Paths = (),
        timeout: float = TIMEOUT_SECONDS,
        dry_run: bool = False,
        no_launch: bool = False,
        no_proof: bool = False,
        cwd: StrPath = ".",
        reports: StrPath | None = None,
    ) -> Result:
        """Cut a subject down to some targets. `out` is written only if the proof passes."""
        inputs = [base, workloads, _mentioned(command, cwd, env)]
        with self._reporting_to(reports, subject, inputs=inputs) as (services, project, folder):
            request = subject_request(project, subject, base=base, gfx=gfx, env=env)
            program = _program(command, cwd, timeout, launches=not no_launch)
            if not (out or dry_run):
                fix = "Give --out, or --dry-run."
                raise UsageError("slim needs a place for its result.", fix=fix)
            if no_proof and (program or workloads):
                message = "A command and workloads are for the proof, which --no-proof omits."
                raise UsageError(message)
            chosen = chosen_workloads(project, workloads or "default")
            trials = Trials(chosen, bool(workloads), program, seconds(timeout))
            result = slim_subject(
                _examiner(services, project),
                request,
                out=None if dry_run else optional_path(out),
                trials=None if no_proof else trials,
            )
            return folder.write(result)

    def precompile(
        self,
        subject: Paths,
        command: Sequence[StrPath] = (),
        *,
        base: StrPath | None = None,
        gfx: Names | None = None,
        env: Mapping[str, str] | None = None,
        workloads: Paths = (),
        timeout: float = TIMEOUT_SECONDS,
        cwd: StrPath = ".",
        out: StrPath,
    ) -> Result:
        """Make kernel databases in `out`, for workloads and for what `command` asks of MIOpen."""
        inputs = [base, workloads, _mentioned(command, cwd, env)]
        with self._writing_to(out, subject, inputs=inputs) as (services, project, folder):
            request = subject_request(project, subject, base=base, gfx=gfx, env=env)
            program = _program(command, cwd, timeout)
            result = precompile_subject(
                _examiner(services, project),
                request,
                workloads=chosen_workloads(project, workloads or (() if program else "default")),
                deliver=folder.add_database,
                timeout=seconds(timeout),
                program=program,
            )
            return folder.write(result)

    def prebuild(self, folder: StrPath | None = None) -> Path:
        """Build the virtual GPU with this machine's compiler, and return the folder that has it."""
        with self._reporting():
            return binaries.prebuild(optional_path(folder))

    def triage(
        self,
        log: str | bytes | Path | IO[bytes],
        *,
        repro: StrPath | None = None,
        base: StrPath | None = None,
        gfx: Names | None = None,
    ) -> Triage:
        """Find the likely cause in a log: its text, a Path, or an open binary file."""
        if (base or gfx) and not repro:
            raise UsageError("--base and --gfx go with --repro.")
        with self._reporting(), log_file(log) as file:
            found = reading.triage(file, self._project().targets)
        if not repro:
            return found
        prepare(folder := Path(repro))
        with self._working() as (services, project):
            notes = write_repro(
                _examiner(services, project),
                folder,
                workloads=sorted(found.workloads, key=lambda workload: workload != found.running),
                chosen=_one_target(project, gfx),
                logged=found.target,
                base=base_name(base),
            )
        return replace(found, notes=(*found.notes, *notes), repro=folder)

    def bisect(
        self,
        good_lock: StrPath,
        bad_lock: StrPath,
        *,
        gfx: Names | None = None,
        workloads: Paths = (),
        device: Device = "virtual",
        env: Mapping[str, str] | None = None,
        root: str | None = None,
    ) -> Bisection:
        """Find the changed packages that turn a workload from pass to fail."""
        with self._working() as (services, project):
            request = BisectRequest(
                good=model.read(Path(good_lock)),
                bad=model.read(Path(bad_lock)),
                targets=project.targets.parse(text) if (text := joined(gfx)) else (),
                device=known_device(device),
                workloads=chosen_workloads(project, workloads or default_workloads(device)),
                root=root,
                environment=variables(env),
            )
            return bisect_locks(_examiner(services, project), request)


def _examiner(services: Services, project: Project) -> Examiner:
    return Examiner(services, project, StackSubjects(services))


def _one_target(project: Project, gfx: Names | None) -> Target | None:
    if not gfx:
        return None
    if len(named := target_choice(project, gfx).named) != 1:
        raise UsageError("A reproduction is for one target.", fix="Name one with --gfx.")
    return named[0]


def _mentioned(
    command: Sequence[StrPath], cwd: StrPath, env: Mapping[str, str] | None
) -> list[Path]:
    """Return the paths that a command may read, so that the output folder never removes them.

    Its words and the values of `env` are taken whole, and also split as a shell script would be.
    """
    given = [*words(command), *map(str, (env or {}).values())]
    parts = [part for word in given for part in re.split(r"""[\s"'=:;,<>|&()]+""", word)]
    paths = (Path(cwd, word) for word in (*given, *parts) if word)
    return [Path(cwd), *(path for path in paths if path.name not in REPORTS)]


def _program(
    command: Sequence[StrPath], cwd: StrPath, timeout: float | None, *, launches: bool = True
) -> Program | None:
    if not (given := command_words(command)):
        return None
    if not Path(cwd).is_dir():
        raise UsageError(f'There is no folder "{os.fspath(cwd)}".')
    limit = None if timeout is None else seconds(timeout)
    return Program(given, launches=launches, folder=Path(cwd).resolve(), timeout=limit)
