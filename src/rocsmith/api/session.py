"""The settings of a Rocsmith instance, and the context managers that its methods run in."""

import errno
import functools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rocsmith.api.arguments import Paths, StrPath, optional_path, words
from rocsmith.engine import cleaning
from rocsmith.engine.home import default_home
from rocsmith.errors import FREE_SPACE, MachineError, UsageError
from rocsmith.progress import Advance, Listener, listening
from rocsmith.report.folder import DefaultFolder, NoFolder, OutputFolder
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
        """Return the project. It is read again for every call, so that edits are seen."""
        return Project.at(self._folder)

    def stack_name(self, name: str | None = None) -> str:
        """Return the name, or that of the project's default stack."""
        return self._project().default_stack if name is None else name

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Send progress to the listener, and turn an OSError into a MachineError."""
        try:
            with listening(self._listener):
                yield
        except OSError as error:
            full = error.errno in {errno.ENOSPC, errno.EDQUOT}
            fix = FREE_SPACE if full else "Run `rocsmith doctor`."
            raise MachineError(str(error), fix=fix) from error

    @contextmanager
    def _working(self) -> Iterator[tuple[Services, Project]]:
        """Like `_reporting`, and yield the services and the project. The cache is marked in use."""
        with self._reporting():
            services = self._services(project := self._project())
            with cleaning.using(services.cache):
                yield services, project

    @contextmanager
    def _writing_to(
        self,
        out: StrPath,
        subject: Paths,
        *,
        inputs: Iterable[Paths | None] = (),
        baseline: StrPath | None = None,
        is_release: bool = False,
    ) -> Iterator[tuple[Services, Project, OutputFolder]]:
        """Open the output folder before anything else can fail. `inputs` may name files in it."""
        named = (word for given in (subject, *inputs) if given for word in words(given))
        opening = OutputFolder.open(
            out if isinstance(out, DefaultFolder) else Path(out),
            " ".join(words(subject)) or "nothing",
            inputs=map(Path, named),
            baseline=optional_path(baseline),
            is_release=is_release,
        )
        with self._reporting(), opening as folder, self._working() as (services, project):
            yield services, project, folder

    @contextmanager
    def _reporting_to(
        self,
        out: StrPath | None,
        subject: Paths,
        *,
        inputs: Iterable[Paths | None] = (),
        baseline: StrPath | None = None,
    ) -> Iterator[tuple[Services, Project, OutputFolder | NoFolder]]:
        """Like `_writing_to`, for a command that also works with no output folder."""
        if out is not None:
            with self._writing_to(out, subject, inputs=inputs, baseline=baseline) as opened:
                yield opened
        else:
            with self._working() as (services, project):
                yield services, project, NoFolder(services.cache, optional_path(baseline))
