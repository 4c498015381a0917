"""Whether the device code that a subject has serves each target."""

import functools
import itertools
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from rocsmith.check.audit.rules import RULES
from rocsmith.check.audit.siblings import candidates
from rocsmith.check.audit.survey import Bundles, DeviceCode, Survey
from rocsmith.findings import Finding, Severity, finding
from rocsmith.formats import code_objects, offload
from rocsmith.formats.code_objects import SPIRV, Code
from rocsmith.formats.sections import DamagedFileError, mapping
from rocsmith.libraries.tensile import TensileFiles
from rocsmith.results.sections import CardSupport
from rocsmith.spec.targets import Target, Targets
from rocsmith.subjects.contents import POINTER
from rocsmith.subjects.scope import Scope, some
from rocsmith.subjects.subject import Subject


def damage(damaged: Mapping[str, str]) -> Iterator[Finding]:
    """Report damaged files.

    A dangling unversioned link is only a warning, as only a linker uses it. A library that opens
    that name at run time gets an error of its own.
    """
    for path, reason in damaged.items():
        code = "git-lfs-pointer" if reason == POINTER else "library-damaged"
        for_linking = path.endswith(".so") and reason.startswith("is a link")
        yield finding(code, f"{path} {reason}.", severity="warning" if for_linking else None)


def check(scope: Scope, found: Survey) -> Iterator[Finding]:
    required = {code.path for code in _required(found)}
    for device in scope.devices:
        for code in _needed(found, device, functools.partial(_runs, found, device)):
            severity: Severity = "error" if code.path in required else "warning"
            name = code.path if code.place.label else code.name
            findings = list(
                _fits(name, code.bundles, device, found, severity=severity, note=code.note)
            )
            for kernel, gravity in _lacking_kernels(found, code, device):
                findings += _fits(kernel.path, kernel.bundles, device, found, severity=gravity)
            if code.tensile:
                # An incomplete set of files is an error, even where the target is optional.
                partly = device.name in code.tensile.mentioned
                findings += _tensile(
                    scope, code.tensile, device, found, severity="error" if partly else severity
                )
            yield from (replace(fault, in_base=code.in_base) for fault in findings)
    tree, loose = scope.subject.tree, (k.path for code in found.code for k in code.kernels)
    for folder, paths in itertools.groupby(loose, posixpath.dirname):
        yield from _stripped(folder, {posixpath.basename(p): tree.host(p) for p in paths}, None)


def _by_siblings(files: Iterable[DeviceCode]) -> dict[str, list[DeviceCode]]:
    groups: dict[str, list[DeviceCode]] = {}
    for file in files:
        groups.setdefault(file.place.shared, []).append(file)
    return groups


def _needed(
    found: Survey, device: Target, serves: Callable[[DeviceCode], bool]
) -> Iterator[DeviceCode]:
    """Yield the code that a device needs: all but other targets' builds that a sibling replaces.

    A sibling does not replace a library for a program that is linked to that library alone.
    """
    siblings = _by_siblings(found.code)
    for code in found.code:
        if not code.place.label:
            yield code
            continue
        picked = candidates(siblings[code.place.shared], device)
        serving = {sibling.path for sibling in picked if serves(sibling)}
        is_linked = any(code.path in files and not serving & files for files in found.linked)
        if is_linked or code.path in serving or (code in picked and not serving):
            yield code


def _lacking_kernels(
    found: Survey, folder: DeviceCode, device: Target
) -> Iterator[tuple[DeviceCode, Severity]]:
    """Yield the code objects that a device lacks, in a folder that has others for it.

    Targets may have different kernels by design. So that is an error only for a file that is named
    for the device, or that is named for no target and lies among the device's files.
    """
    serving = {kernel.path for kernel in folder.kernels if _runs(found, device, kernel)}
    shared_folders = set(map(posixpath.dirname, serving))
    for siblings in _by_siblings(folder.kernels).values() if serving else ():
        picked = candidates(siblings, device)
        if any(kernel.path in serving for kernel in picked):
            continue
        for kernel in picked:
            label, is_among = kernel.place.label, posixpath.dirname(kernel.path) in shared_folders
            if label == device.name or (not label and is_among):
                yield kernel, "error"
            elif not re.search(RULES["sets_differ"], kernel.path):
                yield kernel, "warning"


def _runs(found: Survey, device: Target, code: DeviceCode) -> bool:
    has_files = not code.tensile or device.name in code.tensile.mentioned
    return has_files and not _failing(code.bundles, device, found)


def _failing(bundles: Bundles, device: Target, found: Survey) -> list[frozenset[Code]]:
    return [
        bundle
        for bundle in bundles
        if not any(code.runs_on(device) or _is_portable(code, found) for code in bundle)
    ]


def unreadable_bundles(subject: Subject, found: Survey) -> Iterator[Finding]:
    """Report compressed bundles that would crash their runtime, as it lacks their magic number."""
    for code in found.code:
        if not code.is_compressed:
            continue
        loaded = filter(None, subject.loader.closure(code.path).values())
        runtime = next((e.path for e in loaded if e.name.startswith("libamdhip64.so")), None)
        if runtime and mapping(subject.tree.host(runtime)).find(offload.COMPRESSED) < 0:
            detail = f"{code.name} has compressed bundles, and {runtime} is older than those."
            yield replace(finding("offload-bundle-unreadable", detail), in_base=code.in_base)


def card_support(table: Targets, found: Survey, served: Mapping[str, str]) -> list[CardSupport]:
    names = [
        name for name, processor in table.processors.items() if processor.cards and _required(found)
    ]
    cards = []
    for name in names:
        card = table.named(served.get(name, name))
        lacking = (pair for code in found.code for pair in _lacking_kernels(found, code, card))
        kernels = (kernel.path for kernel, severity in lacking if severity == "error")
        cards.append(CardSupport(name, (*stoppers(found, card), *kernels)))
    return cards


def stoppers(found: Survey, card: Target) -> tuple[str, ...]:
    """Return the libraries that have nothing for a card, and no sibling that has."""

    def serves(code: DeviceCode) -> bool:
        codes = (member for bundle in code.bundles for member in bundle)
        has_code = not code.bundles or any(e.is_for(card) or _is_portable(e, found) for e in codes)
        return has_code and (not code.tensile or card.name in code.tensile.mentioned)

    required = {code.path for code in _required(found)}
    needed = (code for code in _needed(found, card, serves) if code.path in required)
    return tuple(dict.fromkeys(code.name for code in needed if not serves(code)))


def library_stoppers(found: Survey, card: Target) -> tuple[str, ...]:
    """Like `stoppers`, but a folder of loose code objects counts only if nothing serves the card.

    Such a folder may hold other targets' kernels by design.
    """
    names = stoppers(found, card)
    if not any(_runs(found, card, code) for code in found.code if not code.in_base):
        return names
    folders = {code.name for code in found.code if code.kernels}
    return tuple(name for name in names if name not in folders)


def _required(found: Survey) -> list[DeviceCode]:
    """Return the code that must serve every target. Optional code counts if there is no other."""
    has_more = any(not (code.is_optional or code.in_base) for code in found.code)
    return [code for code in found.code if not (code.is_optional and (has_more or code.in_base))]


def _is_portable(code: Code, found: Survey) -> bool:
    return code.name == SPIRV and found.compiles_spirv


def _stripped(folder: str, files: Mapping[str, Path], target: str | None) -> Iterator[Finding]:
    if names := [name for name, path in files.items() if code_objects.is_stripped(path)]:
        yield finding("code-object-stripped", f"In {folder}: {some(names)}.", target=target)


def _fits(
    name: str,
    bundles: Bundles,
    device: Target,
    found: Survey,
    *,
    severity: Severity,
    note: str = "",
) -> Iterator[Finding]:
    """Report it if some of the bundles have no code that runs on a device."""
    failing = _failing(bundles, device, found)
    near = sorted({str(code) for bundle in failing for code in bundle if code.is_for(device)})
    part = f" in {len(failing)} of its {len(bundles)} bundles" if failing != list(bundles) else ""
    if any(code.name == SPIRV for bundle in failing for code in bundle):
        note += " It has SPIR-V, which this runtime cannot compile."
    note += code_objects.why_overlooked(failing, device)
    if near:
        detail = f"{name} has {some(near)}{part}, and the device is {device.id}."
        yield finding("target-id-mismatch", detail, target=device.name, severity=severity)
    elif failing:
        detail = f"{name} lacks {device.name}{part}.{note}"
        yield finding(
            "code-object-missing-for-target", detail, target=device.name, severity=severity
        )


def _tensile(
    scope: Scope, files: TensileFiles, device: Target, found: Survey, *, severity: Severity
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
    bundles = list(map(frozenset, variants.values()))
    yield from _fits(folder, bundles, device, found, severity=severity)
