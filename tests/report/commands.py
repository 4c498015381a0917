"""The real command line, API and output folder, around work that takes no time."""

import os
import sys
import traceback
from contextlib import contextmanager
from types import SimpleNamespace

from rocsmith.api import checks, commands, session
from rocsmith.cli import main
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError
from rocsmith.findings import finding
from rocsmith.release.making import ReleaseFiles
from rocsmith.report import page
from rocsmith.results.cases import Case
from rocsmith.results.delivery import OutputFile
from rocsmith.results.result import Result, TestResults
from rocsmith.results.verdict import Observed
from rocsmith.subjects import names
from tests.faults.processes import die_at

LOG = "logs/gfx1102/gemm.log"
OUTPUT = "program-output/gfx1102"
ARTIFACTS = ("a.deb", "a.cdx.json", "manifest.json")


class QuickCommands:
    """Each command runs in a fork. Its subject is its name, which every file that it makes holds.

    A name that starts with "fail" fails, and one with "stop" has no result.
    """

    def __init__(self, top, project, monkeypatch):
        self.top, self.out, self.began = top, top / "out", top / "began"
        self.cache = ResultCache(top / "home")
        services = SimpleNamespace(cache=self.cache)

        @contextmanager
        def working(api):
            with api._reporting():
                yield services, project

        monkeypatch.setenv("ROCSMITH_HOME", str(self.cache.home))
        monkeypatch.chdir(top)
        monkeypatch.setattr(session.Session, "_working", working)
        monkeypatch.setattr(names, "_kind_of", lambda _word: "folder")
        monkeypatch.setattr(checks, "audit_subject", self._audit)
        monkeypatch.setattr(checks, "smoke_subject", self._smoke)
        monkeypatch.setattr(checks, "run_in_subject", self._run)
        monkeypatch.setattr(checks, "precompile_subject", self._precompile)
        monkeypatch.setattr(commands.shards, "merge", self._merge)
        # Each fork would do these again.
        page._template()
        project.workloads(["default"])
        finding("crashed", "")

    def __call__(self, command, name, *options, out=True, killed_at=None):
        """Return the exit status. `merge` stands for a release."""
        words = [command, name, *(["--out", str(self.out)] if out else []), *map(str, options)]
        self.began.unlink(missing_ok=True)
        if child := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        status = 99
        try:
            if killed_at is not None:
                die_at(killed_at, self.out)
            main([*words, *(["--", "true"] if command == "run" else [])])
        except SystemExit as ending:
            status = ending.code
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stderr.flush()
            os._exit(status)

    def _result(self, name, workload="gemm"):
        self.began.touch()
        if name.startswith("stop"):
            raise BuildError("It stopped.")
        found = (finding("crashed", name, target="gfx1102"),) if name.startswith("fail") else ()
        observed = Observed(completed=True)
        case = Case(
            workload, "gfx1102", observed, launches=1, device="gfx1102", findings=found, log=name
        )
        return Result(name, tested=TestResults((case,)))

    def _file(self, kind, file_name, name):
        return OutputFile.of(self.cache, kind, self.cache.text_file(file_name, name))

    def _audit(self, _examiner, request):
        return self._result(request.name, "other")

    def _smoke(self, _examiner, request, _workloads, **_options):
        return self._result(request.name)

    def _run(self, _examiner, request, _program, device, output):
        with output([OUTPUT]) as (folder,):
            assert not list(folder.iterdir())
            (folder / "results.csv").write_text(request.name)
            (folder / request.name).mkdir()
            (folder / request.name / "link").symlink_to(self.out)
            return self._result(request.name, "true")

    def _precompile(self, _examiner, request, deliver, **_options):
        deliver(self.cache, self._file("kdb", "gfx1102.kdb", request.name))
        return self._result(request.name)

    def _merge(self, _services, folders):
        result = self._result(name := str(folders[0]))
        files = (f"{name}.deb", *ARTIFACTS) if result.status == "pass" else ()
        return ReleaseFiles(result, [self._file("deb", file_name, name) for file_name in files])
