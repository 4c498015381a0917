"""A release on Dask workers, each of which builds the graph from a snapshot of the project."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from rocsmith.device import gpu
from rocsmith.engine import cluster
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.cleaning import using
from rocsmith.engine.cluster import Cluster
from rocsmith.engine.conan_remote import ConanRemote
from rocsmith.engine.tasks import Task
from rocsmith.errors import MachineError
from rocsmith.lock.stack import LockedStack
from rocsmith.release import manifest
from rocsmith.release.graph import release_graph
from rocsmith.release.making import ReleaseFiles, finish
from rocsmith.release.manifest import Manifest
from rocsmith.release.records import described
from rocsmith.release.request import ReleaseRequest
from rocsmith.release.snapshot import restored, write_snapshot
from rocsmith.services import Services
from rocsmith.spec.project import BUNDLED, Project


@dataclass(frozen=True)
class _WorkerBrief:
    """All that a worker needs besides its own downloads."""

    snapshot: bytes
    asked: Manifest
    hardware: tuple[str, ...]
    gpus: tuple[str, ...]
    remote: str
    offline: bool

    @contextmanager
    def __call__(self) -> Iterator[tuple[ResultCache, int, Sequence[Task[object]]]]:
        own = Services.of(Project(BUNDLED), offline=self.offline)
        # Other machines will download this task's results, so make sure that the remote has them.
        own = own.with_remotes(ConanRemote(self.remote, own.cache.home / "tmp", always_ask=True))
        with using(own.cache), own.cache.scratch() as scratch:
            (archive := scratch / "recipes.tar").write_bytes(self.snapshot)
            with restored(own, archive, self.asked) as (services, stack, request):
                request = replace(request, hardware=self.hardware)
                with release_graph(services, stack, request, gpus=self.gpus) as graph:
                    yield services.cache, services.pool.jobs, [graph.files]


def release_on_workers(
    services: Services, stack: LockedStack, request: ReleaseRequest, address: str, remote: str
) -> ReleaseFiles:
    """Run a release's shared tasks on the workers, and write its images and records here."""
    snapshot = write_snapshot(services.cache, stack, services.toolbox).read_bytes()
    with cluster.connected(address) as workers:
        workers_with = _survey(workers)
        if lacking := [name for name in request.hardware if name not in workers_with]:
            has = ", ".join(sorted(workers_with)) or "no GPU"
            fix = "Start a worker on such a machine, or leave it out of --hardware."
            raise MachineError(f"No worker has a {lacking[0]}. They have {has}.", fix=fix)
        gpus, asked = tuple(workers_with), described(stack, request)
        brief = _WorkerBrief(
            snapshot=snapshot,
            asked=asked,
            hardware=request.hardware,
            gpus=gpus,
            remote=remote,
            offline=services.store.offline,
        )
        with release_graph(services, stack, request, gpus=gpus) as graph:
            return finish(graph, workers.run([graph.files], brief, services.cache, workers_with))


def _survey(workers: Cluster) -> dict[str, list[str]]:
    """Return the workers that have each GPU, and refuse a worker with another rocsmith."""
    workers_with: dict[str, list[str]] = {}
    for worker, answer in workers.ask_each(_about).items():
        if isinstance(answer, Exception) or answer[0] != manifest.builder():
            has = repr(answer) if isinstance(answer, Exception) else f"rocsmith {answer[0]}"
            fix = f"Install rocsmith {manifest.builder()} there."
            raise MachineError(f"The worker {worker} has {has}.", fix=fix)
        for name in answer[1]:
            workers_with.setdefault(name, []).append(worker)
    return workers_with


def _about() -> tuple[str, list[str]]:
    """Return a worker's rocsmith and the targets of its GPUs."""
    try:
        return manifest.builder(), [card.name for card in gpu.find()]
    except MachineError:
        return manifest.builder(), []
