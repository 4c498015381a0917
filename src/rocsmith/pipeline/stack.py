"""A stack taken from its recipes to packages that are installed in a clean root."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith import progress
from rocsmith.build import conan
from rocsmith.build.conan import Built
from rocsmith.build.inputs import Inputs
from rocsmith.cache import code_digest, digest
from rocsmith.errors import UsageError
from rocsmith.formats import kdb
from rocsmith.formats.tree import Tree, lay, make_folders
from rocsmith.lock.model import Lock
from rocsmith.pipeline import bundles
from rocsmith.pipeline.result import CasesFailedError, Tested
from rocsmith.roots import layered, packages
from rocsmith.roots.installed import base_key, install, install_over
from rocsmith.roots.machine import Machine
from rocsmith.roots.subject import DATABASES, Subject
from rocsmith.ship.bundle import Bundle
from rocsmith.ship.deb import write_deb
from rocsmith.smoke.precompile import precompile
from rocsmith.spec.recipe import LIBRARIES
from rocsmith.spec.stack import Extends
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload


@dataclass(frozen=True)
class Packaged:
    built: Sequence[Built]
    common: Bundle
    development: list[Bundle]
    targets: dict[str, Bundle]
    """A target with no files of its own has none."""

    @property
    def bundles(self) -> list[Bundle]:
        return [self.common, *self.development, *self.targets.values()]

    def of_targets(self, targets: Sequence[Target]) -> list[Bundle]:
        return [self.targets[name] for name in names(targets) if name in self.targets]


def choose_targets(
    inputs: Inputs, text: str | None, *, to_release: bool = True
) -> tuple[Target, ...]:
    """The targets to build. One that the stack cannot serve is refused before any work.

    Recipes that compile all of their device code can be built for any target, if not released.
    """
    recipes = inputs.spec.recipes.values()
    free = not to_release and all(each.per_target for each in recipes if "target" in each.files)
    release, table = inputs.spec.release, inputs.project.targets
    if text is None or text.strip().lower() == "all":
        text = " ".join(release.supported_targets if text else release.default_targets)
    targets = table.parse(text)
    for target in targets:
        if target.name not in release.supported_targets and not free:
            nearest = table.nearest(target, release.supported_targets)
            raise UsageError(
                f"{inputs.spec.stack.name} does not support {target.name}: "
                f"{release.unsupported_because}",
                fix=f"The nearest target that works is {nearest}.",
            )
    return targets


def names(targets: Sequence[Target]) -> list[str]:
    return list(dict.fromkeys(target.name for target in targets))


def one_of_each(targets: Sequence[Target]) -> list[Target]:
    """Return one target of each name."""
    return list({each.name: each for each in targets}.values())


def excluded(inputs: Inputs, targets: Sequence[Target]) -> list[tuple[str, str, str]]:
    """Each recipe that has nothing for a target, with that target and the reason."""
    pairs = ((recipe, target) for target in names(targets) for recipe in inputs.spec.recipes)
    return [(*pair, why) for pair in pairs if (why := inputs.spec.exclusion(*pair))]


def build(inputs: Inputs, targets: Sequence[Target]) -> tuple[Built, ...]:
    return conan.build(inputs, names(targets))


def package(
    inputs: Inputs,
    built: Sequence[Built],
    targets: Sequence[Target],
    workloads: Sequence[Workload],
    compiler_cache: Path | None = None,
) -> Packaged:
    """Precompile the workloads, and gather what each package holds. Raises CasesFailedError."""
    precompiled = [w for w in workloads if all(w.name != e.workload for e in inputs.spec.limits)]
    common, failures = bundles.common(inputs, built), {}

    def database(target: Target) -> list[bundles.Layer]:
        try:
            return [_database(inputs, built, common, target, precompiled, compiler_cache)]
        except CasesFailedError as error:
            failures[str(target)] = error.tested
            return []

    databases: dict[str, list[bundles.Layer]] = {name: [] for name in sorted(names(targets))}
    distinct = kdb.distinct(targets) if precompiled and not inputs.spec.release.extends else []
    for target, layers in zip(distinct, inputs.machine.map(database, distinct), strict=True):
        databases[target.name] += layers
    sum((failures[each] for each in sorted(failures)), Tested()).passed()
    per_target = {n: bundles.for_target(inputs, built, common, n, d) for n, d in databases.items()}
    per_target = {name: bundle for name, bundle in per_target.items() if bundle.has_files}
    packaged = Packaged(built, common, bundles.development(inputs, built, common), per_target)
    key = digest([bundle.key for bundle in packaged.bundles], "side by side")
    inputs.machine.cached("texts", key, lambda _: bundles.check_side_by_side(packaged.bundles))
    return packaged


def deb(inputs: Inputs, bundle: Bundle) -> Path:
    return write_deb(inputs.machine, inputs.lock, inputs.spec.release, bundle)


@contextmanager
def installed(inputs: Inputs, packaged: Packaged, targets: Sequence[Target]) -> Iterator[Subject]:
    """A clean base root in which apt has installed the packages for some targets.

    The packages of a stack that extends the distribution's MIOpen must install there too, but the
    subject is then their files over that MIOpen.
    """
    machine, name = inputs.machine, f"stack:{inputs.spec.stack.name}"
    own = packaged.of_targets(targets)
    debs = [deb(inputs, bundle) for bundle in (packaged.common, *own)]
    with machine.scratch() as root, machine.scratch() as merged:
        install_over(machine, _with_common(inputs, packaged.common), debs[1:], root)
        if extends := inputs.spec.release.extends:
            layers = [packages.unpack(machine, each) for each in debs]
            yield extended(machine, inputs.lock, extends, name, layers, merged)
        else:
            trees = [(bundle.tree, "/") for bundle in own]
            yield layered.laid(name, _subject(inputs, name, root), Tree(root), trees)


def extended(
    machine: Machine, lock: Lock, extends: Extends, name: str, layers: Sequence[Path], folder: Path
) -> Subject:
    """The distribution's MIOpen with its cures and some layers, joined in an empty folder."""
    base = Subject(name, machine.root(lock, extends.root), (), extends.environment)
    return layered.over(name, base, layers, folder, extends.links)


def installed_key(inputs: Inputs, shipped: Sequence[Bundle]) -> str:
    # A package's folder in the cache is named after its inputs.
    debs = sorted(deb(inputs, bundle).parent.name for bundle in shipped)
    extends = inputs.spec.release.extends
    over = extends and (extends.model_dump(), inputs.lock.root_digest(extends.root))
    return digest(base_key(inputs.lock), debs, over, code_digest("roots/installed.py"))


def _with_common(inputs: Inputs, common: Bundle) -> Tree:
    """A clean base root with the common package, which is installed once for all targets."""

    def make(folder: Path) -> None:
        install(inputs.machine, inputs.lock, [deb(inputs, common)], folder)

    return Tree(inputs.machine.cached("installed", installed_key(inputs, [common]), make))


def staged(
    inputs: Inputs, built: Sequence[Built], targets: Sequence[Target], base: Tree, folder: Path
) -> Subject:
    """The built files over a base root, in an empty folder, with no package made."""
    lay(base.top, folder)
    for _, layer in _runtime_layers(built, targets):
        lay(layer, folder, inputs.spec.release.prefix)
    return _subject(inputs, "the staged tree", folder)


def _runtime_layers(built: Sequence[Built], targets: Sequence[Target]) -> list[bundles.Layer]:
    own = (each for name in names(targets) for each in bundles.layers(built, "target", name))
    return [*bundles.layers(built, "common"), *own]


def _subject(inputs: Inputs, name: str, root: Path) -> Subject:
    return Subject(name, Tree(root), (f"{inputs.spec.release.prefix}/{LIBRARIES}",))


def device_key(inputs: Inputs, target: Target, workloads: Sequence[Workload]) -> str:
    """A digest of all that decides how workloads run, apart from the subject."""
    return digest(
        str(target),
        [each.model_dump() for each in (target.processor, target.generic, *workloads) if each],
        [inputs.machine.toolbox.root_digest(root) for root in ("device", "llvm")],
        code_digest("device", "smoke", "formats/kdb.py", "findings.yaml"),
    )


def _database(
    inputs: Inputs,
    built: Sequence[Built],
    common: Bundle,
    target: Target,
    workloads: Sequence[Workload],
    compiler_cache: Path | None,
) -> bundles.Layer:
    """The compiler is that of the installed common package, so the tests can share its cache."""
    machine, prefix = inputs.machine, inputs.spec.release.prefix

    def make(folder: Path) -> None:
        make_folders(databases := folder / DATABASES)
        base = _with_common(inputs, common)
        with progress.step(f"Precompile for {target}"), machine.scratch() as root:
            lay(base.top, root)
            for _, layer in bundles.layers(built, "target", target.name):
                lay(layer, root, prefix)
            bundles.check_links(Tree(root), prefix)
            subject = replace(_subject(inputs, "the stack", root), compiler_cache=compiler_cache)
            cases = precompile(machine, subject, target, workloads, databases)
        Tested(cases).passed()

    identity = [key for key, _ in _runtime_layers(built, [target])], base_key(inputs.lock)
    key = digest(identity, device_key(inputs, target, workloads))
    return f"kernel database {key}", machine.cached("kernels", key, make)
