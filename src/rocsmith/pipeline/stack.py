"""A stack taken from its recipes to packages that are installed in a clean root."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rocsmith import progress
from rocsmith.build import conan
from rocsmith.build.conan import Built
from rocsmith.build.inputs import Inputs
from rocsmith.cache import code_digest, digest
from rocsmith.errors import UsageError
from rocsmith.formats import kdb
from rocsmith.formats.tree import Tree, lay, make_folders
from rocsmith.pipeline import bundles
from rocsmith.pipeline.result import CasesFailedError, Tested
from rocsmith.roots import layered, packages
from rocsmith.roots.installed import base_key, base_root, install
from rocsmith.roots.subject import DATABASES, Subject
from rocsmith.ship.bundle import Bundle
from rocsmith.ship.deb import write_deb
from rocsmith.smoke.precompile import precompile
from rocsmith.spec.recipe import LIBRARIES
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload


@dataclass(frozen=True)
class Packaged:
    built: Sequence[Built]
    common: Bundle
    development: list[Bundle]
    targets: dict[str, Bundle]
    """A target with no files of its own has none."""
    debs: dict[str, Path]
    """By the name of the bundle."""

    @property
    def bundles(self) -> list[Bundle]:
        return [self.common, *self.development, *self.targets.values()]

    def runtime(self, targets: Sequence[Target]) -> list[Path]:
        """The packages that a machine with these targets installs."""
        own = (self.targets[name] for name in names(targets) if name in self.targets)
        return [self.debs[bundle.name] for bundle in (self.common, *own)]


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


def excluded(inputs: Inputs, targets: Sequence[Target]) -> list[tuple[str, str, str]]:
    """Each recipe that has nothing for a target, with that target and the reason."""
    pairs = ((recipe, target) for target in names(targets) for recipe in inputs.spec.recipes)
    return [(*pair, why) for pair in pairs if (why := inputs.spec.exclusion(*pair))]


def build(inputs: Inputs, targets: Sequence[Target]) -> tuple[Built, ...]:
    return conan.build(inputs, names(targets))


def package(
    inputs: Inputs, built: Sequence[Built], targets: Sequence[Target], workloads: Sequence[Workload]
) -> Packaged:
    """Precompile the workloads and make the packages. Raises CasesFailedError."""
    precompiled = [w for w in workloads if all(w.name != e.workload for e in inputs.spec.limits)]
    databases: dict[str, list[bundles.Layer]] = {name: [] for name in sorted(names(targets))}
    failures: list[Tested] = []

    def database(target: Target) -> bundles.Layer | None:
        try:
            return _database(inputs, built, target, precompiled)
        except CasesFailedError as error:
            failures.append(error.tested)
            return None

    distinct = kdb.distinct(targets) if precompiled and not inputs.spec.release.extends else []
    for target, layer in zip(distinct, inputs.machine.map(database, distinct), strict=True):
        databases[target.name] += [layer] if layer else []
    sum(sorted(failures, key=lambda each: each.cases[0].device), Tested((), ())).passed()
    common = bundles.common(inputs, built)
    per_target = {n: bundles.for_target(inputs, built, common, n, d) for n, d in databases.items()}
    per_target = {name: bundle for name, bundle in per_target.items() if bundle.has_files}
    development = bundles.development(inputs, built, common)
    every = [common, *development, *per_target.values()]
    key = digest([bundle.key for bundle in every], "side by side")
    inputs.machine.cached("texts", key, lambda _: bundles.check_side_by_side(every))
    debs = inputs.machine.map(
        lambda bundle: write_deb(inputs.machine, inputs.lock, inputs.spec.release, bundle), every
    )
    by_name = {bundle.name: deb for bundle, deb in zip(every, debs, strict=True)}
    return Packaged(built, common, development, per_target, by_name)


@contextmanager
def installed(
    inputs: Inputs, packaged: Packaged, targets: Sequence[Target], *, keep: bool = True
) -> Iterator[Subject]:
    """A clean base root in which apt has installed the packages for some targets.

    The packages of a stack that extends the distribution's MIOpen must install there too, but the
    subject is then their files over that MIOpen. Without `keep`, the root is not cached.
    """
    machine, extends = inputs.machine, inputs.spec.release.extends
    name, debs = f"stack:{inputs.spec.stack.name}", packaged.runtime(targets)

    def make(folder: Path) -> None:
        with progress.step("Install the packages with apt"):
            install(machine, inputs.lock, debs, folder)

    with machine.scratch() as root, machine.scratch() as merged:
        if keep:
            root = machine.cached("roots", installed_key(inputs, packaged, targets), make)
        else:
            make(root)
        if extends is None:
            own = [(packaged.targets[n].tree, "/") for n in names(targets) if n in packaged.targets]
            yield layered.laid(name, _subject(inputs, name, root), Tree(root), own)
            return
        base = Subject(name, machine.root(inputs.lock, extends.root), (), extends.environment)
        layers = [packages.unpack(machine, deb) for deb in debs]
        yield layered.over(name, base, layers, merged, extends.links)


def installed_key(inputs: Inputs, packaged: Packaged, targets: Sequence[Target]) -> str:
    # A package's folder in the cache is named after its inputs.
    debs = sorted(deb.parent.name for deb in packaged.runtime(targets))
    extends = inputs.spec.release.extends
    over = extends and (extends.model_dump(), inputs.lock.root_digest(extends.root))
    return digest(base_key(inputs.lock), debs, over, code_digest("roots/installed.py"))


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
    inputs: Inputs, built: Sequence[Built], target: Target, workloads: Sequence[Workload]
) -> bundles.Layer:
    def make(folder: Path) -> None:
        machine, databases = inputs.machine, folder / DATABASES
        make_folders(databases)
        with progress.step(f"Precompile for {target}"), machine.scratch() as root:
            subject = staged(inputs, built, [target], base_root(machine, inputs.lock), root)
            bundles.check_links(subject.tree, inputs.spec.release.prefix)
            cases = precompile(machine, subject, target, workloads, databases)
        Tested(cases, ()).passed()

    identity = [key for key, _ in _runtime_layers(built, [target])], base_key(inputs.lock)
    key = digest(identity, device_key(inputs, target, workloads))
    return f"kernel database {key}", inputs.machine.cached("kernels", key, make)
