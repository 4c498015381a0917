"""Writing and checking a stack's lock."""

from dataclasses import dataclass
from pathlib import Path

from rocsmith.cache import replacing
from rocsmith.errors import UsageError
from rocsmith.lock import model
from rocsmith.lock.model import Lock
from rocsmith.lock.resolve import STATE, Apt, resolve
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
    new = _resolve(machine, project, spec, None if update else old)
    if old:
        changes += [*model.spec_drift(project, spec, old), *model.package_drift(old, new)]
        if not changes and path.read_text(encoding="utf-8") != new.text():
            changes.append(f"{name} was edited by hand")
    return Relocked(project.folder / name, new, tuple(changes))


def _resolve(machine: Machine, project: Project, spec: StackSpec, old: Lock | None) -> Lock:
    sandbox = machine.sandbox(machine.root(machine.toolbox, "resolver"))
    with machine.scratch() as state:
        apt = Apt(state, sandbox.bind(state, STATE, writable=True).run)
        return resolve(project, spec, old.suites if old else {}, machine.store, apt)
