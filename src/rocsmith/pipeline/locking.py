"""Writing and checking a stack's lock."""

from dataclasses import dataclass
from pathlib import Path

from rocsmith.cache import replacing
from rocsmith.errors import UsageError
from rocsmith.lock import model
from rocsmith.lock.model import Lock
from rocsmith.lock.resolve import STATE, Apt, resolve
from rocsmith.lock.sources import pin_upstreams
from rocsmith.roots.machine import Machine
from rocsmith.spec.project import Project, StackSpec


@dataclass(frozen=True)
class Relocked:
    path: Path
    lock: Lock
    changes: tuple[str, ...]
    """How the file, as it is now, differs from `lock`."""

    def write(self) -> None:
        with replacing(self.path) as partial:
            partial.write_text(self.lock.text(), encoding="utf-8")


def relock(machine: Machine, project: Project, stack: str, *, update: bool = False) -> Relocked:
    """What the lock should be. Its suites stay at their indexes unless `update` moves them."""
    spec, name = project.stack(stack), model.lock_name(stack)
    path, old, changes = project.path(name), None, []
    if not path.exists():
        changes.append(f"{name} does not exist")
    else:
        try:
            old = model.read(path)
        except UsageError as error:
            if not update:
                fix = (
                    error.fix or "Restore the file, or make it anew with `rocsmith lock --update`."
                )
                raise UsageError(error.message, fix=fix) from None
            changes.append(f"{name} could not be read")
    kept = None if update else old
    new = kept if kept and _only_sources_moved(project, spec, kept) else None
    new = new or _resolve(machine, project, spec, kept)
    files, upstreams = model.project_files(project, spec), pin_upstreams(spec, kept, machine.store)
    new = new.model_copy(update={"files": files, "upstreams": upstreams})
    if old:
        changes += [*model.spec_drift(project, spec, old), *model.package_drift(old, new)]
        if not changes and path.read_text(encoding="utf-8") != new.text():
            changes.append(f"{name} was edited by hand")
    return Relocked(project.folder / name, new, tuple(changes))


def _only_sources_moved(project: Project, spec: StackSpec, lock: Lock) -> bool:
    """An edited patch or a new commit is pinned without asking apt again."""
    files = model.project_files(project, spec)
    keyrings = (suite.keyring for suite in spec.stack.suites.values() if suite.keyring)
    if any(model.debian_drift(spec, lock)) or any(files[k] != lock.files.get(k) for k in keyrings):
        return False
    return any(model.spec_drift(project, spec, lock))


def _resolve(machine: Machine, project: Project, spec: StackSpec, old: Lock | None) -> Lock:
    sandbox = machine.tool("resolver")
    with machine.scratch() as state:
        apt = Apt(state, sandbox.bind(state, STATE, writable=True).run)
        return resolve(project, spec, old.suites if old else {}, machine.store, apt)
