"""Checking and converting the arguments that callers give the API."""

import io
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, get_args

from rocsmith.check.examining import SubjectRequest
from rocsmith.device.cards import require_card
from rocsmith.errors import UsageError, suggest
from rocsmith.libraries.workload_files import workloads_in
from rocsmith.results.verdict import Device
from rocsmith.spec.project import Project
from rocsmith.spec.targets import Target, TargetChoice
from rocsmith.spec.workloads import Workload
from rocsmith.subjects.names import SubjectName

StrPath = str | os.PathLike[str]
Names = str | Sequence[str]
"""A comma-separated string, or a list of strings."""
Paths = StrPath | Sequence[StrPath]


def words(given: Paths) -> tuple[str, ...]:
    """Return one path or name, or several, as a tuple of strings."""
    paths = [given] if isinstance(given, str | os.PathLike) else given
    return tuple(os.fspath(path) for path in paths)


def joined(names: Names | None) -> str | None:
    return names if names is None or isinstance(names, str) else ",".join(names)


def optional_path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


def variables(env: Mapping[str, str] | None) -> dict[str, str]:
    """Return a copy of an environment, after checking its names."""
    for name in env or {}:
        if not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise UsageError(f'"{name}" is not the name of a variable.')
    return dict(env or {})


def listed(names: Names) -> list[str]:
    """Split and lower-case a list of formats or images. A blank one is kept, to be refused."""
    text = names if isinstance(names, str) else ",".join(names)
    return text.lower().replace(",", " ").split() or [text]


def target_choice(project: Project, gfx: Names | None) -> TargetChoice:
    return project.targets.choice(joined(gfx))


def other_cards(project: Project, beside: Names | None) -> tuple[Target, ...]:
    """Parse --beside, in which a target that is named twice is two cards."""
    cards = project.targets.listed(text) if (text := joined(beside)) else ()
    return tuple(filter(require_card, cards))


def chosen_workloads(project: Project, workloads: Paths) -> tuple[Workload, ...]:
    return project.workloads(words(workloads), workloads_in)


def base_name(base: StrPath | None) -> SubjectName | None:
    return SubjectName.parse(words(base)) if base else None


def subject_request(
    project: Project,
    subject: Paths,
    base: StrPath | None,
    gfx: Names | None,
    env: Mapping[str, str] | None,
    beside: Names | None = None,
) -> SubjectRequest:
    return SubjectRequest(
        beside=other_cards(project, beside),
        targets=target_choice(project, gfx),
        subject=SubjectName.parse(words(subject)),
        base=base_name(base),
        environment=variables(env),
    )


def known_device(device: Device) -> Device:
    if device not in get_args(Device):
        raise UsageError(f'Unknown device "{device}". {suggest(device, get_args(Device))}')
    return device


def seconds(timeout: float) -> float:
    if not 0 < timeout < math.inf:
        raise UsageError(f"A timeout must be a finite number more than 0, and not {timeout}.")
    return timeout


def command_words(command: Sequence[StrPath]) -> tuple[str, ...]:
    if isinstance(command, str):
        raise UsageError("A command is a list of words.", fix='For a shell: ["sh", "-c", SCRIPT].')
    return words(command)


@contextmanager
def log_file(log: str | bytes | Path | IO[bytes]) -> Iterator[IO[bytes]]:
    """Yield a log as a binary file. A str is the log's text, and not a path."""
    if isinstance(log, str | bytes):
        yield io.BytesIO(log.encode(errors="replace") if isinstance(log, str) else log)
    elif isinstance(log, Path):
        try:
            file = log.open("rb")
        except OSError as error:
            raise UsageError(f"Cannot read {log}: {error.strerror}.") from None
        with file:
            yield file
    else:
        yield log
