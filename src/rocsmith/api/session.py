"""What a Rocsmith instance holds, and what surrounds each of its calls."""

import errno
import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rocsmith.api.arguments import Paths, StrPath, optional_path, words
from rocsmith.cache import cleaning
from rocsmith.cache.home import default_home
from rocsmith.errors import FREE_SPACE, MachineError, UsageError
from rocsmith.progress import Advance, Listener, listening
from rocsmith.report.folder import ReportFolder, reporting
from rocsmith.services import Services
from rocsmith.spec.project import Project


class _LineListener(Listener):
    def __init__(self, take: Callable[[str], object]) -> None:
        self._take = take

    @contextmanager
    def step(self, title: str, total_bytes: int | None) -> Iterator[Advance]:
        self._take(title)
        yield lambda _count: None

    def note(self, text: str) -> None:
        self._take(text)


class Session:
    def __init__(
        self,
        project: StrPath | None = None,
        *,
        home: StrPath | None = None,
        offline: bool = False,
        mirror: str | None = None,
        jobs: int | None = None,
        progress: Listener | Callable[[str], object] | None = None,
        remote: str | None = None,
    ) -> None:
        """`project` is a folder in a project, by default the current one. `progress` is called
        with the title of each step. The other arguments default as the commands' options do.
        """
        if project is not None and not Path(project).is_dir():
            raise UsageError(f'There is no folder "{os.fspath(project)}".')
        if jobs is not None and jobs < 1:
            raise UsageError(f"jobs must be 1 or more, and not {jobs}.")
        self.home = Path(home).expanduser().resolve() if home else default_home()
        """The folder that has the downloads and the cache."""
        self._folder, self._remote = Path(project or ".").resolve(), remote
        self._listener = _LineListener(progress) if callable(progress) else progress
        self._services = functools.partial(
            Services.of, home=self.home, mirror=mirror, remote=remote, offline=offline, jobs=jobs
        )

    def _project(self) -> Project:
        """Each call reads the project again, so that it sees edits."""
        return Project.at(self._folder)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            with listening(self._listener):
                yield
        except OSError as error:
            full = error.errno in {errno.ENOSPC, errno.EDQUOT}
            fix = FREE_SPACE if full else "Run `rocsmith doctor`."
            raise MachineError(str(error), fix=fix) from error

    @contextmanager
    def _working(self) -> Iterator[tuple[Services, Project]]:
        with self._reporting():
            services = self._services(project := self._project())
            with cleaning.using(services.cache):
                yield services, project

    @contextmanager
    def _reporting_to(
        self,
        out: StrPath | None,
        subject: Paths,
        baseline: StrPath | None = None,
        *,
        is_release: bool = False,
    ) -> Iterator[tuple[Services, Project, ReportFolder]]:
        where = (optional_path(out), " ".join(words(subject)) or "nothing", optional_path(baseline))
        with (
            self._reporting(),
            reporting(*where, is_release=is_release) as folder,
            self._working() as (services, project),
        ):
            yield services, project, folder
