"""A release's tasks on Dask workers. They share no disk, so results pass through a Conan remote."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from rocsmith import progress
from rocsmith.build.inputs import Inputs
from rocsmith.device import gpu
from rocsmith.errors import MachineError, UsageError
from rocsmith.pipeline import manifest, stack
from rocsmith.pipeline.manifest import Manifest
from rocsmith.pipeline.order import Order
from rocsmith.pipeline.records import described
from rocsmith.pipeline.result import CasesFailedError, Tested
from rocsmith.pipeline.setup import this_machine
from rocsmith.pipeline.snapshot import revived, write_snapshot
from rocsmith.pipeline.tasks import Task, do, tasks
from rocsmith.roots.home import in_use
from rocsmith.spec.project import BUNDLED, Project

PATIENCE_SECONDS = 60
"""For a worker that can take a task. Dask itself would wait for ever."""
_CONNECT_SECONDS = 15


@dataclass(frozen=True)
class _Brief:
    """All that a worker needs besides its own downloads."""

    recipes: bytes
    asked: Manifest
    remote: str
    offline: bool


def distribute(inputs: Inputs, order: Order, address: str, remote: str) -> Tested:
    """Do the tasks, and give the tests on hardware, or else the tests that have failed."""
    recipes = write_snapshot(inputs).read_bytes()
    brief = _Brief(recipes, described(inputs, order), remote, inputs.machine.store.offline)
    with _connected(address) as client:
        gpus = _survey(client)
        if lacking := [name for name in order.hardware if not _workers_with(gpus, name)]:
            has = ", ".join(sorted({name for names in gpus.values() for name in names})) or "no GPU"
            fix = "Start a worker on such a machine, or leave it out of --hardware."
            raise MachineError(f"No worker has a {lacking[0]}. They have {has}.", fix=fix)
        present = tuple(name for name in stack.names(order.targets) if _workers_with(gpus, name))
        futures: dict[Task, Any] = {}
        places = {}
        for task, needs in tasks(inputs, replace(order, hardware=present)).items():
            places[task] = _workers_with(gpus, task.target) if task.kind == "hardware" else None
            earlier, key = [futures[each] for each in needs], f"{task}-{uuid4().hex}"
            futures[task] = client.submit(
                _work, brief, task, earlier, key=key, workers=places[task]
            )
        return _gathered(client, futures, places)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask.", fix="Install rocsmith[distributed].") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise UsageError(f"{address} is not the address of a Dask scheduler: {error}") from None
    except OSError as error:
        raise MachineError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client


def _survey(client: Any) -> dict[str, list[str]]:
    """The GPUs of each worker. Another rocsmith would give its results other keys."""
    try:
        client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
    except TimeoutError:
        raise MachineError("The scheduler has no worker.", fix="Start `dask worker`.") from None
    answers, own = client.run(_about, on_error="return"), manifest.builder()
    for worker, answer in answers.items():
        if isinstance(answer, Exception) or answer[0] != own:
            has = repr(answer) if isinstance(answer, Exception) else f"rocsmith {answer[0]}"
            raise MachineError(
                f"The worker {worker} has {has}.", fix=f"Install rocsmith {own} there."
            )
    return {worker: names for worker, (_, names) in answers.items()}


def _workers_with(gpus: Mapping[str, list[str]], name: str) -> list[str]:
    return [worker for worker, names in gpus.items() if name in names]


def _gathered(
    client: Any, futures: Mapping[Task, Any], places: Mapping[Task, list[str] | None]
) -> Tested:
    from distributed import KilledWorker

    waiting, tested, unstuck = dict(futures), Tested(), time.monotonic()
    failures: dict[Tested, None] = {}
    with progress.step(f"{len(futures)} tasks on the workers"):
        while waiting:
            for task in [task for task, future in waiting.items() if future.done()]:
                try:
                    worker, done = waiting.pop(task).result()
                    progress.note(f"{task}: done by {worker}")
                    tested += done if task.kind == "hardware" else Tested()
                except CasesFailedError as error:
                    failures[error.tested] = None  # What needs the task fails with the same error.
                except KilledWorker:
                    raise MachineError(f'Each worker that took "{task}" has died.') from None
            alive = set(client.nthreads())
            stuck = [task for task in waiting if not alive.intersection(places[task] or alive)]
            if not stuck:
                unstuck = time.monotonic()
            elif time.monotonic() - unstuck > PATIENCE_SECONDS:
                raise MachineError(f'No worker is left that can take "{stuck[0]}".')
            time.sleep(0.2)
    return sum(failures, tested)


def _about() -> tuple[str, list[str]]:
    try:
        return manifest.builder(), [each.name for each in gpu.find()]
    except MachineError:
        return manifest.builder(), []


def _work(brief: _Brief, task: Task, _earlier: object) -> tuple[str, Tested]:
    from distributed import get_worker

    machine = this_machine(Project(BUNDLED), remote=brief.remote, offline=brief.offline)
    with in_use(machine.home), machine.scratch() as scratch:
        (archive := Path(scratch, "recipes.tar")).write_bytes(brief.recipes)
        with revived(machine, archive, brief.asked) as (inputs, order):
            return str(get_worker().name), do(inputs, order, task)
