"""The artifacts that describe a release. None holds the current time or a local path."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.engine.cache import ResultCache
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging import inventory, provenance, sbom
from rocsmith.packaging.images.oci import ImagePlan
from rocsmith.packaging.stack_packages import StackBundles
from rocsmith.packaging.wheels import wheel_contents
from rocsmith.release import manifest
from rocsmith.release.request import ReleaseRequest
from rocsmith.release.snapshot import write_snapshot
from rocsmith.results.delivery import OutputFile
from rocsmith.results.sections import Artifact
from rocsmith.subjects.sandboxes import Sandboxes


def records(
    cache: ResultCache,
    sandboxes: Sandboxes,
    stack: LockedStack,
    request: ReleaseRequest,
    packaged: StackBundles | None,
    plans: Sequence[ImagePlan],
    wheels: Mapping[str, Path],
    files: Sequence[OutputFile],
) -> list[OutputFile]:
    """Return `files` followed by the metadata files. Each lists the hashes of the earlier ones."""
    name, listed, plain = f"rocsmith-{stack.name}", list(files), described(stack, request)
    toolbox = sandboxes.roots.toolbox

    def add(kind: str, path: Path) -> None:
        listed.append(OutputFile.of(cache, kind, path))

    def hashes() -> dict[str, str]:
        return {file.artifact.path: file.artifact.sha256 for file in listed}

    snapshot = write_snapshot(cache, stack, toolbox)
    add("recipes", snapshot)
    bill = cache.result(
        "texts",
        _write_bill,
        cache=cache,
        sandboxes=sandboxes,
        recorded=RecordedStack(stack, snapshot),
        packaged=_without_history(packaged) if packaged else None,
        plans=plans,
        wheels=wheels,
    )
    add("sbom", bill / f"{name}.cdx.json")
    asked = plain.model_dump(mode="json", exclude={"format", "rocsmith", "epoch", "artifacts"})
    statement = provenance.statement(
        subjects=hashes(), asked=asked, builder=plain.rocsmith, locks=(stack.lock, toolbox)
    )
    add("provenance", cache.text_file(f"{name}.intoto.json", _json(statement)))
    sums = "".join(f"{hashed}  {path}\n" for path, hashed in sorted(hashes().items()))
    add("checksums", cache.text_file(manifest.SUMS, sums))
    whole = described(stack, request, [file.artifact for file in listed])
    add("manifest", cache.text_file(manifest.NAME, whole.text()))
    return listed


@dataclass(frozen=True)
class RecordedStack:
    """A stack as an input of cached work. Its snapshot has all of it, and so serves as its key."""

    stack: LockedStack
    snapshot: Path

    def key_material(self) -> object:
        return self.snapshot


def _without_history(packaged: StackBundles) -> StackBundles:
    """Drop whether and why each recipe was built in this run, which must not change a key."""
    built = [replace(build, cached=True, why=(), compiles="no") for build in packaged.built]
    return replace(packaged, built=built)


def _write_bill(
    folder: Path,
    cache: ResultCache,
    sandboxes: Sandboxes,
    recorded: RecordedStack,
    packaged: StackBundles | None,
    plans: Sequence[ImagePlan],
    wheels: Mapping[str, Path],
) -> None:
    stack, name = recorded.stack, f"rocsmith-{recorded.stack.name}"
    items = inventory.take(cache, sandboxes, stack, packaged, plans)
    for index, item in enumerate(items):
        if item.recipe and (wheel := wheels.get(item.name)):
            more = wheel_contents(sandboxes.roots, stack, item.recipe, wheel)
            items[index] = replace(item, parts=(*item.parts, *more))
    suites = stack.spec.roots[plans[0].base.name if plans else "base"].suites
    suite = next((name for name in suites if not stack.spec.stack.suites[name].url), suites[0])
    bill = sbom.document(name, stack.spec.release, items, suite)
    (folder / f"{name}.cdx.json").write_text(_json(bill), encoding="utf-8")


def _json(value: object) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"


def described(
    stack: LockedStack, request: ReleaseRequest, artifacts: Sequence[Artifact] = ()
) -> manifest.Manifest:
    """Return the manifest of a release or a shard."""
    return manifest.Manifest(
        rocsmith=manifest.builder(),
        stack=stack.name,
        lock=stack.lock_sha256,
        trees={
            name: manifest.BuiltTree(
                sha256=tree.sha256, commit=tree.commit, uncommitted_changes=tree.is_modified
            )
            for name, tree in stack.spec.trees.items()
        },
        epoch=stack.lock.epoch,
        targets=tuple(sorted(map(str, request.targets))),
        workloads=request.workloads,
        formats=request.formats,
        images=request.images,
        trim=request.trim,
        artifacts=tuple(artifacts),
    )
