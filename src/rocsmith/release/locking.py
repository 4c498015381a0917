"""Writing and checking a stack's lock."""

from dataclasses import dataclass
from pathlib import Path

from rocsmith.atomic import replacing
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import UsageError, suggest
from rocsmith.lock import drift, model, wheels
from rocsmith.lock.model import Lock
from rocsmith.lock.pinned_sources import Upstream
from rocsmith.lock.resolve import STATE, Apt, resolve
from rocsmith.lock.root_archives import with_root_archives
from rocsmith.lock.upstreams import pin_upstreams
from rocsmith.spec.project import Project
from rocsmith.spec.stack_spec import StackSpec
from rocsmith.subjects.sandboxes import Sandboxes


@dataclass(frozen=True)
class LockUpdate:
    path: Path
    lock: Lock
    changes: tuple[str, ...]
    """How the lock file on disk differed from `lock`."""

    def write(self) -> None:
        with replacing(self.path) as partial:
            partial.write_text(self.lock.text(), encoding="utf-8")


def relock(
    cache: ResultCache,
    sandboxes: Sandboxes,
    project: Project,
    stack: str,
    *,
    update: bool | str = False,
) -> LockUpdate:
    """Work out the lock. Pins move only with `update`: all of them, or those of one name."""
    spec, name = project.stack(stack), model.lock_name(stack)
    path, old, changes = project.path(name), None, []
    if not path.exists():
        changes.append(f"{name} does not exist")
    else:
        try:
            old = model.read(path)
        except UsageError as error:
            if update is not True:
                fix = (
                    error.fix or "Restore the file, or make it anew with `rocsmith lock --update`."
                )
                raise UsageError(error.message, fix=fix) from None
            changes.append(f"{name} could not be read")
    kept = None if update is True or old is None else old
    if kept and update:
        kept = _without(kept, spec, str(update))
    files = drift.project_files(project, spec)
    upstreams = pin_upstreams(spec, kept, sandboxes.roots.store, project)
    new = kept if kept and _only_sources_moved(project, spec, kept, upstreams) else None
    new = new or _resolve(cache, sandboxes, project, spec, kept or _of_base(project, spec, update))
    new = new.model_copy(update={"files": files, "upstreams": upstreams})
    new = new.model_copy(
        update={"wheels": wheels.pin(project, spec, new, kept, sandboxes.roots.store)}
    )
    new = with_root_archives(project, new, kept, sandboxes.roots.store)
    drift.require_true_versions(spec, new)
    if old:
        changes += [*drift.spec_drift(project, spec, old), *drift.package_drift(old, new)]
        if not changes and path.read_text(encoding="utf-8") != new.text():
            changes.append(f"{name} was edited by hand")
    return LockUpdate(project.folder / name, new, tuple(changes))


def _of_base(project: Project, spec: StackSpec, update: bool | str) -> Lock | None:
    """Return the lock of a stack's base. A new stack starts from it, to get the same packages."""
    base = spec.stack.based_on and project.path(model.lock_name(spec.stack.based_on))
    return model.read(base) if base and base.exists() and not update else None


def _without(lock: Lock, spec: StackSpec, name: str) -> Lock:
    """Drop the pins of a suite, root, recipe or package.

    A suite's packages were built against each other, so every suite that it uses is unpinned whole.
    """
    suites = {suite: {suite} for suite in lock.suites}
    groups = [
        (alias, [package])
        for package in lock.packages.values()
        for alias in (package.name, package.source)
    ]
    groups += [(root, list(lock.root(root))) for root in lock.roots]
    groups += [(recipe, list(lock.sources(recipe))) for recipe in spec.recipes]
    for group, packages in groups:
        if group not in lock.suites:
            suites.setdefault(group, set()).update(package.suite for package in packages)
    if name not in suites:
        message = f'{lock.stack} has no suite, root, recipe or package "{name}".'
        raise UsageError(f"{message} {suggest(name, suites)}")
    return lock.model_copy(
        update={
            "roots": {other: root for other, root in lock.roots.items() if other != name},
            "suites": {n: index for n, index in lock.suites.items() if n not in suites[name]},
            "upstreams": {k: u for k, u in lock.upstreams.items() if not k.startswith(f"{name}/")},
        }
    )


def _only_sources_moved(
    project: Project, spec: StackSpec, lock: Lock, upstreams: dict[str, Upstream]
) -> bool:
    """Whether only project files and upstream sources have changed, so that apt need not run."""
    files = drift.project_files(project, spec)
    keyrings = (suite.keyring for suite in spec.stack.suites.values() if suite.keyring)
    if any(drift.debian_drift(spec, lock)) or any(files[k] != lock.files.get(k) for k in keyrings):
        return False
    return upstreams != lock.upstreams or any(drift.spec_drift(project, spec, lock))


def _resolve(
    cache: ResultCache, sandboxes: Sandboxes, project: Project, spec: StackSpec, old: Lock | None
) -> Lock:
    sandbox = sandboxes.tool("resolver")
    with cache.scratch() as state:
        apt = Apt(state, sandbox.bind(state, STATE, writable=True).run)
        return resolve(project, spec, old.suites if old else {}, sandboxes.roots.store, apt)
