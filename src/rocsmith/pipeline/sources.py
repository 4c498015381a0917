"""From the recipes that are built from source to what their source packages hold."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rocsmith.build import licences, sources
from rocsmith.build.conan import Built
from rocsmith.build.inputs import Inputs
from rocsmith.cache import digest
from rocsmith.formats.tree import Tree
from rocsmith.pipeline.bundles import common_name, joined_licence
from rocsmith.ship import standalone
from rocsmith.ship.source import SourceBundle
from rocsmith.spec import script
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.targets import Target


def stands_alone(recipe: Recipe) -> bool:
    """Repairs and defaults take rocsmith itself, and binary packages are no source."""
    return bool(recipe.build) and not (recipe.source.debian or recipe.repairs or recipe.defaults)


def source_bundles(
    inputs: Inputs, built: Sequence[Built], targets: Sequence[Target]
) -> Iterator[SourceBundle]:
    for name, recipe in inputs.spec.recipes.items():
        served = {t.name: t for t in targets if not inputs.spec.exclusion(name, t.name)}
        if stands_alone(recipe) and (served or not recipe.per_target):
            yield _bundle(inputs, built, recipe, [served[each] for each in sorted(served)])


def _bundle(
    inputs: Inputs, built: Sequence[Built], recipe: Recipe, targets: Sequence[Target]
) -> SourceBundle:
    """Required recipes that cannot stand alone are left to the distribution's own packages."""
    spec, table = inputs.spec, inputs.project.targets
    inside = list(filter(stands_alone, map(spec.recipes.__getitem__, spec.closure([recipe.name]))))
    known = [table.named(name) for name in table.processors]
    kit = {"build.sh": standalone.build_script(inside, targets, known).encode()}
    for each in inside:
        kit[f"recipe-{each.name}.sh"] = script.commands(each).encode()
        for index, patch in enumerate(each.source.patches):
            name = standalone.patch_name(each, index, patch)
            kit[name] = inputs.project.path(patch.file).read_bytes()
    folders = {b.recipe: b.folder / "common" for b in built if b.target is None}
    kit["copyright"] = b"\n".join(_licence_texts(each.name, folders[each.name]) for each in inside)

    def gather(folder: Path) -> None:
        for each in inside:
            sources.gather(inputs, each, folder / each.name)

    def needs(kind: str) -> list[str]:
        return sorted({name for each in inside for name in _needs(inputs, each, kind)})

    shared = common_name(inputs)
    others = [f"{shared}-dev", *(f"{shared}-{target.name}" for target in targets)]
    identities = [inputs.identity(each.name) for each in inside]
    return SourceBundle(
        name=f"rocsmith-{recipe.name}",
        version=recipe.version,
        summary=recipe.summary or f"{recipe.name}, built from source",
        description=f"{recipe.name} {recipe.version}, built from the sources in this package "
        "and against the distribution's own compiler and libraries.",
        license=joined_licence(inside),
        gather=gather,
        key=digest([(each["sources"], each["files"]) for each in identities]),
        kit=kit,
        needs={kind: needs(kind) for kind in ("deb", "rpm", "arch")},
        depends=[
            f"rocsmith-{r.name}" for r in inside[:-1] if r.files.keys() & {"common", "target"}
        ],
        conflicts=[shared, *others] if spec.release.prefix == "/usr" else [],
    )


def _needs(inputs: Inputs, recipe: Recipe, kind: str) -> Sequence[str]:
    assert recipe.build
    stated = {str(key): names for key, names in recipe.build.needs.items()}
    if kind in stated or kind != "deb":
        return stated.get(kind, ())
    # Debian forbids a build dependency on what every build has.
    given = {"coreutils", "dash", "dpkg", "findutils", "g++", "gcc", "grep", "gzip", "make", "sed"}
    return [
        name for name in inputs.spec.stack.roots[recipe.build.root].packages if name not in given
    ]


def _licence_texts(recipe: str, common: Path) -> bytes:
    files = Tree(common).files(f"share/doc/{recipe}")
    origins = files.pop(licences.ORIGINS).read_bytes()
    named = (name for name in files if name.encode() in origins)
    return origins + b"".join(
        f"\n== {name}\n\n".encode() + files[name].read_bytes() for name in named
    )
