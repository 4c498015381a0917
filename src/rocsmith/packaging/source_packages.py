"""From the recipes that are built from source to what their source packages hold."""

from collections.abc import Sequence
from pathlib import Path

from rocsmith.build import licences, sources
from rocsmith.build.inputs import RecipeInputs
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.licensing import joined_licence
from rocsmith.formats.tree import Tree
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging import standalone
from rocsmith.packaging.formats import PACKAGE_FORMATS
from rocsmith.packaging.rpm import StackSource
from rocsmith.packaging.source import SourceBundle
from rocsmith.packaging.stack_packages import common_name
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec import script
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.targets import Target
from rocsmith.subjects.roots import Roots


def source_bundles(
    cache: ResultCache,
    roots: Roots,
    stack: LockedStack,
    built: Sequence[FinishedBuild],
    targets: Sequence[Target],
) -> list[SourceBundle]:
    found = []
    for name, recipe in stack.spec.recipes.items():
        served = {t.name: t for t in targets if not stack.spec.exclusion(name, t.name)}
        is_vendored = any(name in stack.spec.packages[each] for each in stack.spec.distributed)
        if recipe.stands_alone and not is_vendored and (served or not recipe.per_target):
            own = [served[each] for each in sorted(served)]
            found.append(_bundle(cache, roots, stack, built, recipe, own))
    return found


def stack_source(stack: LockedStack, targets: Sequence[Target], snapshot: Path) -> StackSource:
    """Return what the source rpm of a release for some targets holds."""
    spec = stack.spec
    own = (recipes for key, recipes in spec.packages.items() if key not in spec.distributed)
    return StackSource(
        name=common_name(stack),
        stack=stack.name,
        recipes=snapshot,
        targets=tuple(sorted(map(str, targets))),
        license=joined_licence(spec.recipes[name].license for names in own for name in names),
    )


def _bundle(
    cache: ResultCache,
    roots: Roots,
    stack: LockedStack,
    built: Sequence[FinishedBuild],
    recipe: Recipe,
    targets: Sequence[Target],
) -> SourceBundle:
    """Required recipes that cannot stand alone are left to the distribution's own packages."""
    spec, table = stack.spec, stack.project.targets
    inside = [spec.recipes[n] for n in spec.closure([recipe.name]) if spec.recipes[n].stands_alone]
    known = [table.named(name) for name in table.processors]
    names = spec.built_for(recipe.name) or [each.name for each in targets]
    kit = {"build.sh": standalone.build_script(inside, names, known).encode()}
    for each in inside:
        kit[f"recipe-{each.name}.sh"] = script.commands(each).encode()
        for index, patch in enumerate(each.source.patches):
            name = standalone.patch_name(each, index, patch)
            kit[name] = stack.project.path(patch.file).read_bytes()
    folders = {b.recipe: b.folder / "common" for b in built if b.target is None}
    kit["copyright"] = b"\n".join(_licence_texts(each.name, folders[each.name]) for each in inside)

    def needs(kind: str) -> list[str]:
        return sorted({name for each in inside for name in build_needs(stack, each, kind)})

    shared = common_name(stack)
    others = [f"{shared}-dev", *(f"{shared}-{target.name}" for target in targets)]
    inputs = [RecipeInputs.of(stack, each.name) for each in inside]
    return SourceBundle(
        name=_name(stack, recipe),
        version=recipe.version,
        summary=recipe.summary or f"{recipe.name}, built from source",
        description=f"{recipe.name} {recipe.version}, built from the sources in this package "
        "and against the distribution's own compiler and libraries.",
        license=joined_licence(each.license for each in inside),
        tree=cache.result("trees", _gather, cache, roots, inputs),
        kit=kit,
        needs={kind: needs(kind) for kind in PACKAGE_FORMATS},
        depends=[_name(stack, r) for r in inside[:-1] if r.files.keys() & {"common", "target"}],
        conflicts=[shared, *others] if spec.release.prefix == "/usr" else [],
    )


def _name(stack: LockedStack, recipe: Recipe) -> str:
    """A stack that is named after a recipe has that name for its own packages."""
    name, shared = f"rocsmith-{recipe.name}", common_name(stack)
    taken = {shared, *(f"{shared}-{each}" for each in (*stack.spec.packages, "dev"))}
    return f"{name}-standalone" if name in taken else name


def _gather(
    folder: Path, cache: ResultCache, roots: Roots, recipes: Sequence[RecipeInputs]
) -> None:
    for each in recipes:
        sources.gather(folder / each.recipe.name, cache, roots, each)


def build_needs(stack: LockedStack, recipe: Recipe, kind: str) -> Sequence[str]:
    assert recipe.build
    stated = {str(key): names for key, names in recipe.build.needs.items()}
    if kind in stated or kind != "deb":
        return stated.get(kind, ())
    # Debian forbids a build dependency on what every build has.
    given = {"coreutils", "dash", "dpkg", "findutils", "g++", "gcc", "grep", "gzip", "make", "sed"}
    return [
        name for name in stack.spec.stack.roots[recipe.build.root].packages if name not in given
    ]


def _licence_texts(recipe: str, common: Path) -> bytes:
    files = Tree(common).files(f"share/doc/{recipe}")
    origins = files.pop(licences.ORIGINS).read_bytes()
    named = (name for name in files if name.encode() in origins)
    return origins + b"".join(
        f"\n== {name}\n\n".encode() + files[name].read_bytes() for name in named
    )
