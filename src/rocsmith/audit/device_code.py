"""Which targets the libraries and their Tensile files really have code for."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgpack

from rocsmith.audit.scope import RULES, Scope, some, stem
from rocsmith.findings import Finding, Severity, finding
from rocsmith.formats import code_objects
from rocsmith.formats.code_objects import Code
from rocsmith.roots.loader import Loaded
from rocsmith.roots.subject import Subject
from rocsmith.spec.targets import Target

_INDEX = re.compile(r"TensileLibrary_(?:lazy_)?(gfx[0-9a-f]+)\.(?:dat|yaml)(?:\.zlib)?")


@dataclass(frozen=True)
class Coverage:
    library: str
    targets: tuple[str, ...]
    """Those that every one of its kernels is compiled for."""
    partial: tuple[str, ...]
    """Those that only some are."""
    tensile: tuple[str, ...] | None
    """Those that it has Tensile files for, if it uses Tensile."""


@dataclass(frozen=True)
class DeviceCode:
    library: Loaded
    bundles: Sequence[frozenset[Code]]
    tensile_folder: str | None
    tensile_files: Sequence[str]

    @property
    def coverage(self) -> Coverage:
        ids = [set(map(str, bundle)) for bundle in self.bundles] or [set()]
        whole = set.intersection(*ids)
        tensile = {found[1] for found in map(_INDEX.fullmatch, self.tensile_files) if found}
        indexed = _in_order(tensile) if self.tensile_folder else None
        return Coverage(
            self.library.name, _in_order(whole), _in_order(set.union(*ids) - whole), indexed
        )

    @property
    def severity(self) -> Severity:
        return (
            "warning"
            if stem(self.library).startswith(tuple(RULES["some_targets_only"]))
            else "error"
        )


def _in_order(ids: Collection[str]) -> tuple[str, ...]:
    return tuple(sorted(ids, key=lambda each: (len(each.partition(":")[0]), each)))


def survey(subject: Subject) -> list[DeviceCode]:
    found = []
    for library in subject.libraries:
        bundles = [
            each for each in code_objects.in_library(subject.tree.host(library.path)) if each
        ]
        folder = _tensile_folder(subject, library)
        if bundles or folder:
            found.append(
                DeviceCode(library, bundles, folder, subject.tree.names(folder) if folder else ())
            )
    return found


def _tensile_folder(subject: Subject, library: Loaded) -> str | None:
    if not (rule := RULES["tensile"].get(stem(library))):
        return None
    if chosen := subject.environment.get(rule["variable"]):
        return chosen
    beside = [posixpath.join(posixpath.dirname(library.path), each) for each in rule["folders"]]
    return next((found for each in beside for found in subject.tree.glob(each)), beside[1])


def check(scope: Scope, surveyed: Sequence[DeviceCode]) -> Iterator[Finding]:
    for code in surveyed:
        for device in scope.devices:
            yield from _fits(code.library.name, code.bundles, device, code.severity)
            if code.tensile_folder:
                yield from _tensile(scope, code, code.tensile_folder, device)


def _fits(
    name: str, bundles: Sequence[frozenset[Code]], device: Target, severity: Severity
) -> Iterator[Finding]:
    failing = [bundle for bundle in bundles if not any(code.runs_on(device) for code in bundle)]
    if not failing:
        return
    part = (
        "" if len(failing) == len(bundles) else f" in {len(failing)} of its {len(bundles)} bundles"
    )
    if near := sorted({str(code) for bundle in failing for code in bundle if code.is_for(device)}):
        code, detail = (
            "target-id-mismatch",
            f"{name} has {some(near)}{part}, and the device is {device.id}.",
        )
    else:
        code, detail = "code-object-missing-for-target", f"{name} lacks {device.name}{part}."
    yield finding(code, detail, target=device.name, severity=severity)


def _tensile(scope: Scope, code: DeviceCode, folder: str, device: Target) -> Iterator[Finding]:
    def found(kind: str, detail: str) -> Finding:
        return finding(kind, detail, target=device.name, severity=code.severity)

    own = [name for name in code.tensile_files if re.search(rf"[_-]{device.name}[.-]", name)]
    indexes = [name for name in own if _INDEX.fullmatch(name)]
    objects = scope.data_files(folder, *(name for name in own if name.endswith((".co", ".hsaco"))))
    if not objects or not (indexes or "TensileLibrary.dat" in code.tensile_files):
        what = "index" if objects else "code"
        yield found("tensile-library-missing", f"{folder} has no {what} for {device.name}.")
        return
    for index in scope.data_files(folder, *(n for n in indexes if n.endswith(".dat"))).values():
        if absent := _absent(index, code.tensile_files):
            yield found("tensile-library-missing", f"{folder} lacks {some(absent)}.")
    if stripped := [name for name, path in objects.items() if code_objects.is_stripped(path)]:
        yield found("code-object-stripped", f"In {folder}: {some(stripped)}.")
    # Tensile tries the variants of a file in turn, so one of them must fit.
    variants: dict[str, frozenset[Code]] = {}
    for name, path in objects.items():
        common = re.sub(r"-xnack[+-]", "", name)
        variants[common] = variants.get(common, frozenset()) | code_objects.in_file(
            path, scope.processors
        )
    yield from _fits(folder, list(variants.values()), device, code.severity)


def _absent(index: Path, files: Collection[str]) -> list[str]:
    """The parts that a lazy index loads on first use, and that are not there."""
    parts = []

    def note(entry: dict[object, object]) -> None:
        if entry.get("type") == "Placeholder":
            parts.append(f"{entry.get('value')}.dat")

    try:
        msgpack.unpackb(index.read_bytes(), object_hook=note, strict_map_key=False)
    except (ValueError, TypeError):
        return [f"a readable {index.name}"]
    return sorted(set(parts) - set(files))
