"""Whether the device code that a subject has serves each target."""

import itertools
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from rocsmith.audit.survey import Bundles, DeviceCode, Survey
from rocsmith.findings import Finding, Severity, finding
from rocsmith.formats import code_objects, offload
from rocsmith.formats.code_objects import SPIRV, Code
from rocsmith.formats.sections import DamagedFileError, mapping
from rocsmith.results.sections import CardSupport
from rocsmith.roots.contents import POINTER
from rocsmith.roots.scope import Scope, some
from rocsmith.roots.subject import Subject
from rocsmith.roots.tensile import TensileFiles
from rocsmith.spec.targets import Target, Targets


def damage(damaged: Mapping[str, str]) -> Iterator[Finding]:
    """Only a linker uses an unversioned link. A library that opens that name has its own error."""
    for path, reason in damaged.items():
        code = "git-lfs-pointer" if reason == POINTER else "library-damaged"
        for_linking = path.endswith(".so") and reason.startswith("is a link")
        yield finding(code, f"{path} {reason}.", severity="warning" if for_linking else None)


def check(scope: Scope, found: Survey) -> Iterator[Finding]:
    required = _required(found)
    for code in found.code:
        severity: Severity = "error" if code in required else "warning"
        # A library in a folder that is named after a target is for that target alone.
        own = scope.table.processors.keys() & set(code.path.split("/"))
        for device in (d for d in scope.devices if not own or own & {d.name, d.processor.generic}):
            findings = list(_fits(code.name, code.bundles, device, severity, found, code.note))
            if code.tensile:
                # Files that are there in part are a fault, even where the target is optional.
                partly = device.name in code.tensile.mentioned
                findings += _tensile(
                    scope, code.tensile, device, "error" if partly else severity, found
                )
            yield from (replace(each, in_base=code.in_base) for each in findings)
    tree = scope.subject.tree
    for folder, paths in itertools.groupby(found.loose, posixpath.dirname):
        yield from _stripped(folder, {posixpath.basename(p): tree.host(p) for p in paths}, None)


def unreadable_bundles(subject: Subject, found: Survey) -> Iterator[Finding]:
    """A runtime that reads compressed bundles has their magic number. One that does not crashes."""
    for code in (each for each in found.code if each.is_compressed):
        loaded = filter(None, subject.loader.closure(code.path).values())
        runtime = next((e.path for e in loaded if e.name.startswith("libamdhip64.so")), None)
        if runtime and mapping(subject.tree.host(runtime)).find(offload.COMPRESSED) < 0:
            detail = f"{code.name} has compressed bundles, and {runtime} is older than those."
            yield replace(finding("offload-bundle-unreadable", detail), in_base=code.in_base)


def card_support(table: Targets, found: Survey, served: Mapping[str, str]) -> list[CardSupport]:
    names = [name for name, each in table.processors.items() if each.cards and _required(found)]
    return [CardSupport(n, stoppers(found, table.named(served.get(n, n)))) for n in names]


def stoppers(found: Survey, card: Target) -> tuple[str, ...]:
    """Return the libraries that have nothing for a card.

    Libraries of one name in the folders of several targets count as one.
    """

    def serves(code: DeviceCode) -> bool:
        codes = (each for bundle in code.bundles for each in bundle)
        has_code = not code.bundles or any(e.is_for(card) or _is_portable(e, found) for e in codes)
        return has_code and (not code.tensile or card.name in code.tensile.mentioned)

    required = _required(found)
    served = {code.name for code in required if serves(code)}
    return tuple(dict.fromkeys(code.name for code in required if code.name not in served))


def _required(found: Survey) -> list[DeviceCode]:
    """A library for a few targets is required only where it is all that the subject has."""
    has_more = any(not (each.is_optional or each.in_base) for each in found.code)
    return [each for each in found.code if not (each.is_optional and (has_more or each.in_base))]


def _is_portable(code: Code, found: Survey) -> bool:
    return code.name == SPIRV and found.compiles_spirv


def _stripped(folder: str, files: Mapping[str, Path], target: str | None) -> Iterator[Finding]:
    if names := [name for name, path in files.items() if code_objects.is_stripped(path)]:
        yield finding("code-object-stripped", f"In {folder}: {some(names)}.", target=target)


def _fits(
    name: str, bundles: Bundles, device: Target, severity: Severity, found: Survey, note: str = ""
) -> Iterator[Finding]:
    failing = [
        b for b in bundles if not any(c.runs_on(device) or _is_portable(c, found) for c in b)
    ]
    near = sorted({str(code) for bundle in failing for code in bundle if code.is_for(device)})
    part = f" in {len(failing)} of its {len(bundles)} bundles" if failing != list(bundles) else ""
    if any(code.name == SPIRV for bundle in failing for code in bundle):
        note += " It has SPIR-V, which this runtime cannot compile."
    if near:
        detail = f"{name} has {some(near)}{part}, and the device is {device.id}."
        yield finding("target-id-mismatch", detail, target=device.name, severity=severity)
    elif failing:
        detail = f"{name} lacks {device.name}{part}.{note}"
        yield finding(
            "code-object-missing-for-target", detail, target=device.name, severity=severity
        )


def _tensile(
    scope: Scope, files: TensileFiles, device: Target, severity: Severity, found: Survey
) -> Iterator[Finding]:
    for fault in files.faults(scope, device):
        yield finding("tensile-library-missing", fault, target=device.name, severity=severity)
    # Tensile tries the variants of a file in turn, so one of them must fit.
    folder, variants, sound = files.folder_for(device), dict[str, set[Code]](), {}
    for name, path in files.code_files(scope, device).items():
        try:
            codes = code_objects.in_file(path, scope.table.by_elf_machine)
        except DamagedFileError as error:
            yield from damage({f"{folder}/{name}": error.message})
        else:
            variants.setdefault(re.sub(r"-xnack[+-]", "", name), set()).update(codes)
            sound[name] = path
    yield from _stripped(folder, sound, device.name)
    yield from _fits(folder, list(map(frozenset, variants.values())), device, severity, found)
