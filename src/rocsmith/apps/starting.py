"""`rocsmith init --app`: a recipe, a stack and a lock for the project in a folder."""

import functools
import lzma
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from rocsmith.apps.describing.dependencies import PROVIDERS, DebianIndex
from rocsmith.apps.describing.description import Guess
from rocsmith.apps.drafting import draft
from rocsmith.atomic import replacing
from rocsmith.errors import RocsmithError, UsageError
from rocsmith.lock import model
from rocsmith.lock.stack import LockedStack
from rocsmith.release.locking import relock
from rocsmith.services import Services
from rocsmith.spec.project import BUNDLED, Project
from rocsmith.spec.recipe_defaults import APPS_ROOT


@dataclass(frozen=True)
class ProjectFiles:
    written: tuple[str, ...]
    kept: tuple[str, ...]
    """The files that were there already."""
    guesses: tuple[Guess, ...] = ()
    """What the recipe and the stack of an app say, and why. It is empty if both were kept."""
    notes: tuple[str, ...] = ()
    """What the user may have to see to."""
    next_command: str | None = None


def start_app(services: Services, folder: Path) -> ProjectFiles:
    top = folder.resolve()
    if not top.is_dir():
        raise UsageError(f'There is no folder "{folder}".')
    drafted = draft(top, DebianIndex(functools.partial(debian_packages, services)))
    lock = model.lock_name(drafted.stack)
    paths = (*drafted.texts, lock)
    kept = tuple(path for path in paths if os.path.lexists(top / path))
    for above in {above for path in paths for above in Path(path).parents}:
        if os.path.lexists(top / above) and not (top / above).is_dir():
            raise UsageError(f"{top / above} is not a folder, and rocsmith's files go there.")
    new = [path for path in drafted.texts if path not in kept]
    for path in new:
        with replacing(top / path) as partial:
            partial.write_text(drafted.texts[path], encoding="utf-8")

    project, notes, verb = Project(top), list(drafted.notes if new else ()), "test"
    if lock in kept:
        try:
            LockedStack.of(project, drafted.stack)
        except UsageError as error:
            notes, verb = [*notes, error.message], "lock"
    else:
        try:
            relock(services.cache, services.sandboxes, project, drafted.stack).write()
        except RocsmithError as error:
            again = f"{' and '.join(drafted.texts)} are there, and only the lock is missing."
            error.fix = f"{error.fix} {again} Then run `rocsmith init --app` again.".strip()
            raise
    return ProjectFiles(
        written=tuple(path for path in paths if path not in kept),
        kept=kept,
        guesses=drafted.guesses if new else (),
        notes=tuple(notes),
        next_command=_command(verb, project, drafted.stack),
    )


def _command(verb: str, project: Project, stack: str) -> str:
    command = f"rocsmith {verb}"
    if project.default_stack != stack:
        command += f" --stack {shlex.quote(stack)}"
    if verb == "test":
        command += f" --gfx {PROVIDERS['first_targets']}"
    if project.folder == Path.cwd():
        return command
    return f"cd {shlex.quote(str(project.folder))} && {command}"


def debian_packages(services: Services) -> str:
    """Return the index that a new stack's lock starts from, for the suite that apps build on."""
    lock = model.read(BUNDLED / model.lock_name(PROVIDERS["stacks"][0]))
    index = lock.suites[lock.roots[APPS_ROOT].request.suites[0]]
    file = services.store.verified(index.packages, index.moment)
    return lzma.decompress(file.read_bytes()).decode(errors="replace")
