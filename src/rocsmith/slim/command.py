"""`slim`: a subject is cut down in a scratch folder, proved there, and then put in its place."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith import progress
from rocsmith.check.audit import device_code, system
from rocsmith.check.examining import Examiner, OpenSubject, SubjectRequest
from rocsmith.check.running.programs import Program
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import UsageError
from rocsmith.findings import Finding, finding
from rocsmith.formats.archives import unpack_source, unpack_tar
from rocsmith.formats.tree import is_folder, remove
from rocsmith.results.result import Result, TestResults
from rocsmith.slim import folders, overrides, wheels
from rocsmith.slim import images as slim_images
from rocsmith.slim.compressors import Compressors
from rocsmith.slim.plan import Cuts, cuts_in
from rocsmith.slim.proof import UNPROVEN, Trials, prove
from rocsmith.slim.selection import Selection
from rocsmith.slim.sizes import sizes_of
from rocsmith.spec.targets import OVERRIDE, Target
from rocsmith.subjects import images
from rocsmith.subjects.names import SubjectName
from rocsmith.subjects.scope import some
from rocsmith.subjects.working_folder import WORKING_FOLDER

_KINDS = "slim takes one folder, wheel, image archive, docker:NAME or debian:SUITE/PACKAGE,..."


@dataclass(frozen=True)
class _Source:
    files: Path
    """The subject's files, unpacked."""
    write: Callable[[Cuts, Selection, Path], folders.Losses | None]
    unpacked_image: Path | None = None
    configuration: str = ""
    """An image's configuration as JSON, which has its entry point."""


def slim_subject(
    examiner: Examiner,
    request: SubjectRequest,
    out: Path | None,
    trials: Trials | None,
) -> Result:
    """Slim a subject. With no `out` only sizes are reported, and with no `trials` no proof runs."""
    services = examiner.services
    if not request.targets.named:
        raise UsageError("slim needs the targets to keep.", fix="Name them with --gfx.")
    _require_slimmable(request.subject)
    word = request.subject.word
    out = _destination(request.subject, out) if out else None
    compressors = Compressors(services.roots)
    with services.cache.scratch() as scratch:
        unpacked = _unpack(services.cache, request.subject, scratch, compressors)
        original = replace(request, stand_in=unpacked.unpacked_image if unpacked else None)
        with examiner.opened(original, to_run=False) as old:
            source = unpacked or _as_folder(old.subject.tree.top)
            old.audit.require_content()
            with progress.step(f"Slim {word}"):
                overriding = _overrides(old, source, request, trials)
                selection = _selection(old, overriding)
                cuts = cuts_in(source.files, selection, compressors, _folder(scratch, "cuts"))
            sizes = sizes_of(cuts)
            notes = TestResults(findings=tuple(_notes(old, overriding, cuts)))
            result = Result(request.name, old.targets, slimmed=sizes, packages=old.packages)
            result = result.joined(notes)
            if not out:
                return result
            staged = _folder(scratch, "staged") / out.name
            with progress.step(f"Write {out}"):
                losses = source.write(cuts, selection, staged) or {}
            tested = TestResults(findings=(finding(UNPROVEN, "The proof was left out."),))
            if trials:
                stand_in = staged
                if source.unpacked_image:
                    images.unpack(services.cache, staged, word, stand_in := _folder(scratch, "new"))
                copy = replace(request, stand_in=stand_in)
                with examiner.opened(copy, to_run=False) as new:
                    program = _shadowed(trials.program, Path(word).resolve(), staged, new)
                    tested = prove(services, old, new, trials=trials, program=program)
                ran = {case.workload for case in tested.cases}
                result = replace(
                    result, workloads=tuple(w for w in trials.workloads if w.name in ran)
                )
        if cuts.rewritten:
            detail = f"Rewritten: {some([Path(path).name for path in cuts.rewritten])}."
            tested += TestResults(findings=(finding("device-code-trimmed", detail),))
        if (result := result.joined(tested)).status != "pass":
            return result
        lost = (*losses.items(), *folders.put_in_place(staged, out).items())
    warnings = (finding("slim-copy-differs", f"{what}: {some(paths, 20)}.") for what, paths in lost)
    result = result.joined(TestResults(findings=tuple(warnings)))
    return replace(result, slimmed=replace(sizes, out=out))


def _folder(scratch: Path, name: str) -> Path:
    (scratch / name).mkdir()
    return scratch / name


def _require_slimmable(subject: SubjectName) -> None:
    if len(subject.words) > 1:
        raise UsageError(f"{len(subject.words)} subjects are named.", fix=_KINDS)
    path = subject.paths[0]
    is_known = subject.kind in {"folder", "archive", "docker"} or _is_wheel(path)
    if subject.kind != "debian" and (not is_known or path.resolve() == Path("/")):
        raise UsageError(f"{subject} cannot be slimmed.", fix=_KINDS)


def _is_wheel(path: Path) -> bool:
    return path.suffix == ".whl" and path.is_file()


def _destination(name: SubjectName, out: Path) -> Path:
    """Check --out, and return the path to write. A wheel keeps its name unless `out` is one."""
    subject, is_path = name.paths[0], name.kind not in {"debian", "docker"}
    if str(out).startswith("docker:"):
        raise UsageError("--out is a file.", fix="Give it to `docker load --input` afterwards.")
    if _is_wheel(subject) and out.suffix != ".whl":
        out /= subject.name
    if is_path and out.resolve().is_relative_to(subject.resolve()):
        raise UsageError(f"--out {out} would change {name} itself.", fix="Choose another --out.")
    if os.path.lexists(out) and not (
        name.kind in {"debian", "folder"} and is_folder(out) and not any(out.iterdir())
    ):
        raise UsageError(f"{out} exists already.", fix="Remove it, or choose another --out.")
    above = next(parent for parent in out.absolute().parents if parent.exists())
    if not (above.is_dir() and os.access(above, os.W_OK)):
        raise UsageError(f"Cannot write to {above}.", fix="Choose another --out.")
    return out if out.name else out.resolve()


def _as_folder(folder: Path) -> _Source:
    return _Source(folder, lambda cuts, _, out: folders.write(cuts, out))


def _unpack(
    cache: ResultCache, subject: SubjectName, scratch: Path, compressors: Compressors
) -> _Source | None:
    """Return the subject's files, or None for a root that is made when the subject is opened."""
    word, path = subject.word, subject.paths[0]
    if subject.kind == "debian":
        return None
    if subject.kind == "folder":
        return _as_folder(path.resolve())
    if _is_wheel(path):
        with progress.step(f"Unpack {word}"):
            unpack_source(path, files := _folder(scratch, "wheel"))
        return _Source(files, lambda cuts, _, out: wheels.write(path, cuts, out))
    archive, layout, image = path, _folder(scratch, "layout"), _folder(scratch, "image")
    tags = None
    if subject.kind == "docker":
        archive, tags = images.saved(cache, subject.name)
        tags = _slim_tags(subject.name, tags)
    with progress.step(f"Unpack {word}"):
        unpack_tar(archive, layout)
        if not (parts := images.parts_of(layout, word)):
            remove(layout)
        stacked = parts.layers if parts else [archive]
        layers = slim_images.Layers(stacked, _folder(image, "root"), _folder(scratch, "layers"))
        images.note_environment(image, parts)

    def write(cuts: Cuts, selection: Selection, out: Path) -> None:
        tars = layers.slimmed(cuts, selection)
        if parts:
            slim_images.write(parts, tags or parts.tags, tars, compressors, out=out)
        else:
            slim_images.write_root(archive, tars[0], compressors, out)

    configuration = json.loads(parts.config.read_bytes()).get("config") if parts else None
    return _Source(image / "root", write, image, json.dumps(configuration, indent=0))


def _slim_tags(name: str, tags: list[str]) -> list[str]:
    """Return the slimmed image's tag, which differs so that loading it leaves the original's."""
    named = [tag for tag in tags if tag in {name, f"{name}:latest"}]
    return [f"{tag}-slim" for tag in (named or tags)[:1]]


def _overrides(
    found: OpenSubject, source: _Source, request: SubjectRequest, trials: Trials | None
) -> dict[str, str]:
    """Return each processor that the override may be set to, with a place that sets it."""
    texts = system.profiles(found.subject.tree) if request.base else {}
    texts["The image's configuration"] = source.configuration
    if trials and trials.program:
        texts["The command"] = " ".join(trials.program.command)
    places = {place: overrides.in_text(text) for place, text in texts.items()}
    places |= dict(sorted(overrides.in_folder(source.files)))
    known = found.audit.table.processors.keys()
    return {name: place for place, names in places.items() for name in sorted(names & known)}


def _selection(found: OpenSubject, overriding: Mapping[str, str]) -> Selection:
    """Refuse a target that has no code, unless an override gives it that of a near relative."""
    audit = found.audit
    reported = [found.subject.as_reported(audit.table, target) for target in found.targets]
    others = [audit.table.named(name) for name in overriding]

    def stoppers(target: Target) -> tuple[str, ...]:
        processor = target.processor
        for other in others:
            is_of_family = processor.generic and processor.generic == other.processor.generic
            is_near = is_of_family or processor.runs_code_of == other.name
            if is_near and not device_code.library_stoppers(audit.surveyed, other):
                return ()
        return device_code.library_stoppers(audit.surveyed, target)

    if lacks := [f"{t.name} in {some(names, 20)}" for t in reported if (names := stoppers(t))]:
        has = " ".join(card.target for card in audit.cards if not card.stopped_by)
        raise UsageError(
            f"{found.subject.name} has no code for {', or for '.join(lacks)}.",
            fix=f"Every library has code for: {has or 'no card'}.",
        )
    return Selection.of(audit.table, [*found.targets, *reported, *others])


def _notes(found: OpenSubject, overriding: Mapping[str, str], cuts: Cuts) -> Iterator[Finding]:
    for name, place in overriding.items():
        if all(target.name != name for target in found.targets):
            yield finding("slim-override-kept", f"{place} may set {OVERRIDE} to that of {name}.")
    for path in sorted(cuts.removed):
        yield finding("slim-file-removed", path)


def _shadowed(program: Program | None, old: Path, staged: Path, new: OpenSubject) -> Program | None:
    """Hide the original folder from a program, by mounting the slimmed copy wherever it shows."""
    if not (program and program.folder and os.path.isdir(old)):  # noqa: PTH112 - a long name
        return program
    shadows = [str(old)] if new.subject.tree.host(str(old)).resolve() == old else []
    if (cwd := program.folder).is_relative_to(old):
        program = replace(program, folder=staged / cwd.relative_to(old))
    elif old.is_relative_to(cwd):
        shadows.append(f"{WORKING_FOLDER}/{old.relative_to(cwd)}")
    return replace(program, binds=tuple((staged, shadow) for shadow in shadows))
