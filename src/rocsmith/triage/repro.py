"""A folder that replays workloads on a subject: `docker build` it, and run the image."""

import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import yaml

from rocsmith import progress
from rocsmith.atomic import replacing
from rocsmith.check.examining import Examiner, SubjectRequest
from rocsmith.check.running import self_test
from rocsmith.check.workloads.suite import runnable
from rocsmith.device import binaries, probe, virtual
from rocsmith.device.testbed import Testbeds
from rocsmith.engine.tasks import run_here
from rocsmith.errors import UsageError
from rocsmith.formats.tars import Tar
from rocsmith.formats.tree import make_folders, remove
from rocsmith.libraries import registry
from rocsmith.lock.stack import LockedStack
from rocsmith.release.graph import release_graph
from rocsmith.release.images import as_subject, plan_image
from rocsmith.release.request import ReleaseRequest
from rocsmith.spec.project import DEFAULT_STACK
from rocsmith.spec.targets import Target, TargetChoice
from rocsmith.spec.workloads import Workload
from rocsmith.subjects.names import SubjectName
from rocsmith.subjects.sandbox import PATH
from rocsmith.subjects.subject import Subject

WORKLOADS = "workloads.yaml"
_HEADER = "# Written by `rocsmith triage`."
_SCRIPT = Path(__file__).with_name("replay.sh")
_INSIDE = "/repro"


def write_repro(
    examiner: Examiner,
    folder: Path,
    workloads: Sequence[Workload],
    chosen: Target | None,
    logged: str | None,
    base: SubjectName | None,
) -> list[str]:
    """Write a reproduction for the target that the user has `chosen`, or else the `logged` one.

    Return a note for each default that stands in for something the log does not show.
    """
    services, project = examiner.services, examiner.project
    _refuse_others_files(folder)
    notes = []
    if not workloads:
        workloads = project.workloads(["default"])
        notes.append("The log has no workload, so the reproduction runs the default ones.")
    listed = [workload.model_dump(mode="json", exclude_defaults=True) for workload in workloads]
    text = yaml.safe_dump(
        {"format": 1, "workloads": listed}, sort_keys=False, default_flow_style=None
    )
    _write(folder / WORKLOADS, f"{_HEADER} Give it to --workload.\n{text}")

    stack = LockedStack.of(project, DEFAULT_STACK)
    gfx = chosen.name if chosen else logged
    target = _target(stack, chosen, logged, any_known=base is not None)
    if target.name != (gfx or "").partition(":")[0]:
        why = f"{gfx} cannot be used here" if gfx else "The log names no target"
        notes.append(f"{why}, so the virtual GPU is a {target}. Change it with --gfx and --base.")
    with _subject(examiner, stack, base, target) as subject, progress.step(f"Write {folder}"):
        replayed = list(_replayable(subject, workloads, notes))
        if not replayed:
            message = f"{subject.name} has no library that runs these workloads."
            raise UsageError(message, fix="Name another with --base.")
        _write_image(services.testbeds, subject, target, workloads=replayed, folder=folder)
    return notes


def _replayable(
    subject: Subject, workloads: Sequence[Workload], notes: list[str]
) -> Iterator[Workload]:
    """Yield the workloads that a subject can run, and add a note for each one that is changed."""
    for workload in workloads:
        other = (
            workload.model_copy(update={"through": ("rocblas",)})
            if workload.op == "gemm"
            else workload
        )
        if runnable(subject, [workload]):
            yield workload
        elif runnable(subject, [other]):
            notes.append(
                f"The subject has no hipBLASLt, so {workload.name} runs through rocBLAS. "
                "Name one that has it with --base."
            )
            yield other
        else:
            notes.append(f"The subject has no library for {workload.name}, so that is left out.")


def _refuse_others_files(folder: Path) -> None:
    """Refuse a folder that has files, unless an earlier reproduction wrote them."""
    own = folder / WORKLOADS
    if any(folder.iterdir()) and not (
        own.is_file() and own.read_bytes().startswith(_HEADER.encode())
    ):
        raise UsageError(f"{folder} has files of its own.", fix="Give --repro a new folder.")


def _target(
    stack: LockedStack, target: Target | None, logged: str | None, *, any_known: bool
) -> Target:
    table, release = stack.project.targets, stack.spec.release
    if not target:
        if logged is None or logged.partition(":")[0] not in table.processors:
            return table.named(release.default_targets[0])
        target = table.parse(logged)[0]
    if any_known or target.name in stack.spec.targets:
        return target
    return table.named(table.nearest(target, release.supported_targets))


@contextmanager
def _subject(
    examiner: Examiner, stack: LockedStack, base: SubjectName | None, target: Target
) -> Iterator[Subject]:
    services, targets = examiner.services, TargetChoice((target,))
    if base:
        with examiner.opened(SubjectRequest(base, targets=targets), to_run=True) as found:
            if Path("/usr") in {found.subject.tree.host("/usr"), found.subject.tree.entry("/usr")}:
                fix = "Name a root, an image or packages."
                raise UsageError(f"{base} would put this whole machine into the image.", fix=fix)
            yield found.subject
        return
    cache, sandboxes = services.cache, services.sandboxes
    request = ReleaseRequest.of(stack, targets, formats=["oci"])
    with release_graph(services, stack, request) as graph:
        packaged = run_here([graph.packaged], services.pool.jobs).value(graph.packaged)
    plan = plan_image(
        cache, sandboxes, stack, packaged=packaged, request=request, name=request.images[0]
    )
    with as_subject(cache, sandboxes, plan) as own:
        yield own


def _write_image(
    testbeds: Testbeds,
    subject: Subject,
    target: Target,
    workloads: Sequence[Workload],
    folder: Path,
) -> None:
    with replacing(folder / "base.tar") as partial, partial.open("wb") as file, Tar(file, 0) as tar:
        tar.root(subject.tree)
    # A runtime that does not start is worth reproducing. One that fails the self-test is refused.
    self_test.start_failure(testbeds.virtual(subject, target))
    remove(own := folder / "repro")
    make_folders(own)
    shutil.copytree(binaries.built(testbeds.cache, testbeds.sandboxes), own / "rocsmith/bin")
    virtual.write_device(own / "rocsmith/device", virtual.VirtualGpu(target), {})
    (own / "rocsmith").chmod(0o755)
    _write(own / "ld.so.preload", virtual.preload_list(subject.tree))
    files = {"busybox": testbeds.sandboxes.tool("busybox").tree.host("/usr/bin/busybox")}
    for name, source in (files | {"replay.sh": _SCRIPT}).items():
        with replacing(folder / "repro" / name) as partial:
            shutil.copyfile(source, partial)
            partial.chmod(0o755)
    _write(folder / "repro/cases.sh", "".join(_cases(subject, target, workloads)))
    _write(folder / "repro/subject.sh", _exports({"PATH": PATH, **subject.environment}))
    _write(folder / "Dockerfile", _dockerfile(target))


def _cases(subject: Subject, target: Target, workloads: Sequence[Workload]) -> Iterator[str]:
    for workload in workloads:
        for library in registry.chosen_for(subject, target, workload):
            for mode in library.modes(workload):
                title = f"{workload.name} {mode.name}"
                settings = (f"{name}={value}" for name, value in mode.environment.items())
                command = probe.workload_command(subject, workload, library, mode)
                yield shlex.join(["replay", title, *settings, *command]) + "\n"


def _exports(variables: dict[str, str]) -> str:
    """Return shell lines that set default values, which `docker run --env` overrides."""
    usable = {name: value for name, value in variables.items() if name.isidentifier()}
    return "".join(
        f'[ -n "${{{name}+set}}" ] || export {name}={shlex.quote(value)}\n'
        for name, value in usable.items()
    )


def _dockerfile(target: Target) -> str:
    return f"""\
# On a virtual {target.name}:
#   docker build -t repro . && docker run --rm repro
# On a GPU:
#   docker build -t repro --target gpu .
#   docker run --rm --device /dev/kfd --device /dev/dri repro
FROM scratch AS gpu
ADD base.tar /
COPY repro {_INSIDE}
COPY repro/rocsmith {virtual.TOP}
RUN ["/repro/busybox", "sh", "-c", "/repro/busybox install -dm1777 /tmp"]
CMD ["/repro/busybox", "sh", "/repro/replay.sh"]

FROM gpu AS virtual
COPY repro/ld.so.preload {virtual.PRELOAD_LIST}
"""


def _write(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")
        partial.chmod(0o644)
