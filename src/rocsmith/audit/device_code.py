"""Which targets the libraries and their Tensile files really have code for."""

import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgpack

from rocsmith.audit.rules import RULES
from rocsmith.findings import Finding, Severity, finding
from rocsmith.formats import code_objects
from rocsmith.formats.code_objects import Code
from rocsmith.formats.tree import Tree
from rocsmith.roots.loader import Loaded
from rocsmith.roots.scope import Scope, some, stem
from rocsmith.roots.subject import Subject
from rocsmith.spec.targets import Target

Checked = Literal["read", "loaded", "launched"]
_CODE_FILES = (".co", ".hsaco")
_INDEX = re.compile(r"TensileLibrary_(?:lazy_)?(gfx[0-9a-f]+)\.(?:dat|yaml)(?:\.zlib)?")


@dataclass(frozen=True)
class Coverage:
    library: str
    targets: tuple[str, ...]
    """The targets that all of the library's kernels are compiled for."""
    partial: tuple[str, ...]
    """The targets that only some of its kernels are compiled for."""
    tensile: tuple[str, ...] | None
    """The targets that the library has Tensile files for, or None if it does not use Tensile."""
    path: str
    checked: Checked = "read"


@dataclass(frozen=True)
class DeviceCode:
    library: Loaded
    bundles: Sequence[frozenset[Code]]
    tensile_folder: str | None
    tensile_files: Sequence[str]

    @property
    def coverage(self) -> Coverage:
        tensile = {found[1] for found in map(_INDEX.fullmatch, self.tensile_files) if found}
        indexed = _in_order(tensile) if self.tensile_folder else None
        return Coverage(self.library.name, *_targets_in(self.bundles), indexed, self.library.path)

    @property
    def severity(self) -> Severity:
        by_design = stem(self.library).startswith(tuple(RULES["some_targets_only"]))
        return "warning" if by_design else "error"


def coverage_of(tree: Tree, path: str, checked: Checked) -> Coverage:
    """Describe a file that a program used. A file that the program wrote itself is gone by now."""
    file = tree.host(path)
    bundles = _bundles(file, file.stat().st_ctime_ns) if file.is_file() else ()
    return Coverage(posixpath.basename(path), *_targets_in(bundles), None, path, checked)


def _targets_in(bundles: Sequence[frozenset[Code]]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the targets that every bundle has, and those that only some have."""
    ids = [set(map(str, bundle)) for bundle in bundles] or [set()]
    whole = set.intersection(*ids)
    return _in_order(whole), _in_order(set.union(*ids) - whole)


def _in_order(ids: Collection[str]) -> tuple[str, ...]:
    return tuple(sorted(ids, key=lambda each: (len(each.partition(":")[0]), each)))


def survey(subject: Subject) -> list[DeviceCode]:
    found = []
    for library in subject.libraries:
        file = subject.tree.host(library.path)
        bundles = _bundles(file, file.stat().st_ctime_ns)
        folder = _tensile_folder(subject, library)
        files = subject.tree.names(folder) if folder else ()
        if bundles or folder:
            found.append(DeviceCode(library, bundles, folder, files))
    return found


@functools.lru_cache(maxsize=256)
def _bundles(library: Path, _changed: int) -> tuple[frozenset[Code], ...]:
    """Cached, because a subject is read once to find its targets and again for the audit."""
    return tuple(filter(None, code_objects.in_library(library)))


def _tensile_folder(subject: Subject, library: Loaded) -> str | None:
    if not (rule := RULES["tensile"].get(stem(library))):
        return None
    if chosen := subject.environment.get(rule["variable"]):
        return chosen
    beside = [posixpath.join(posixpath.dirname(library.path), each) for each in rule["folders"]]
    return next((found for each in beside for found in subject.tree.glob(each)), beside[1])


def check(scope: Scope, surveyed: Sequence[DeviceCode]) -> Iterator[Finding]:
    for code in surveyed:
        # A library in a folder that is named after a target is for that target alone.
        own = scope.table.processors.keys() & set(code.library.path.split("/"))
        for device in (d for d in scope.devices if not own or own & {d.name, d.processor.generic}):
            yield from _fits(code.library.name, code.bundles, device, code.severity)
            if code.tensile_folder:
                yield from _tensile(scope, code, code.tensile_folder, device)
    tensile = {code.tensile_folder for code in surveyed}
    for folder in (each for each in _code_folders(scope.subject) if each not in tensile):
        yield from _stripped(folder, scope.data_files(folder, *_CODE_FILES), None)


def _code_folders(subject: Subject) -> list[str]:
    beside = {posixpath.dirname(library.path) for library in subject.libraries}
    patterns = (f"{folder}/{each}" for folder in beside for each in RULES["code_object_folders"])
    return sorted({subject.tree.resolve(p) for each in patterns for p in subject.tree.glob(each)})


def _stripped(folder: str, files: Mapping[str, Path], target: str | None) -> Iterator[Finding]:
    if names := [name for name, path in files.items() if code_objects.is_stripped(path)]:
        yield finding("code-object-stripped", f"In {folder}: {some(names)}.", target=target)


def _fits(
    name: str, bundles: Sequence[frozenset[Code]], device: Target, severity: Severity
) -> Iterator[Finding]:
    failing = [bundle for bundle in bundles if not any(code.runs_on(device) for code in bundle)]
    near = sorted({str(code) for bundle in failing for code in bundle if code.is_for(device)})
    part = f" in {len(failing)} of its {len(bundles)} bundles" if failing != list(bundles) else ""
    if near:
        detail = f"{name} has {some(near)}{part}, and the device is {device.id}."
        yield finding("target-id-mismatch", detail, target=device.name, severity=severity)
    elif failing:
        missing, detail = "code-object-missing-for-target", f"{name} lacks {device.name}{part}."
        yield finding(missing, detail, target=device.name, severity=severity)


def _tensile(scope: Scope, code: DeviceCode, folder: str, device: Target) -> Iterator[Finding]:
    def missing(detail: str) -> Finding:
        text = f"{folder} {detail}."
        return finding("tensile-library-missing", text, target=device.name, severity=code.severity)

    own = [name for name in code.tensile_files if re.search(rf"[_-]{device.name}[.-]", name)]
    indexes = [name for name in own if _INDEX.fullmatch(name)]
    objects = scope.data_files(folder, *(name for name in own if name.endswith(_CODE_FILES)))
    if not objects or not (indexes or "TensileLibrary.dat" in code.tensile_files):
        yield missing(f"has no {'index' if objects else 'code'} for {device.name}")
        return
    for index in scope.data_files(folder, *(n for n in indexes if n.endswith(".dat"))).values():
        if absent := _absent(index, code.tensile_files, own):
            yield missing(f"lacks {some(absent)}")
    yield from _stripped(folder, objects, device.name)
    # Tensile tries the variants of a file in turn, so one of them must fit.
    variants: dict[str, frozenset[Code]] = defaultdict(frozenset)
    for name, path in objects.items():
        variants[re.sub(r"-xnack[+-]", "", name)] |= code_objects.in_file(
            path, scope.table.by_elf_machine
        )
    yield from _fits(folder, list(variants.values()), device, code.severity)


def _absent(index: Path, files: Collection[str], own: Collection[str]) -> list[str]:
    """Find the files that a lazy Tensile index would load on first use, and that are missing."""
    parts = set()

    def note(entry: dict[object, object]) -> None:
        if entry.get("type") == "Placeholder":
            parts.add(str(entry.get("value")))

    try:
        msgpack.unpackb(index.read_bytes(), object_hook=note, strict_map_key=False)
    except (ValueError, TypeError):
        return [f"a readable {index.name}"]
    code = [name for name in own if name.endswith(_CODE_FILES)]
    lists = [f"{part}.dat" for part in sorted(parts) if f"{part}.dat" not in files]
    codeless = [part for part in sorted(parts) if not any(name.startswith(part) for name in code)]
    return [*lists, *(f"the code of {part}" for part in codeless)]
