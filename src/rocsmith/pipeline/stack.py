"""A stack taken from its recipes to packages that are installed in a clean root."""

from collections.abc import Sequence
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
from rocsmith.pipeline import bundles
from rocsmith.roots.installed import base_key, base_root, install
from rocsmith.roots.subject import DATABASES, Subject
from rocsmith.ship.bundle import Bundle
from rocsmith.ship.deb import write_deb
from rocsmith.smoke.cases import Case
from rocsmith.smoke.precompile import precompile
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload


class CasesFailedError(Exception):
    """Ends a task whose cases did not pass, so that its result is not cached."""

    def __init__(self, cases: Sequence[Case]) -> None:
        super().__init__()
        self.cases = tuple(cases)


@dataclass(frozen=True)
class Packaged:
    common: Bundle
    development: Bundle
    targets: dict[str, Bundle]
    debs: dict[str, Path]
    """By the name of the bundle."""

    def runtime(self, targets: Sequence[Target]) -> list[Path]:
        """The packages that a machine with these targets installs."""
        wanted = [self.common, *(self.targets[name] for name in names(targets))]
        return [self.debs[bundle.name] for bundle in wanted]


def choose_targets(inputs: Inputs, text: str | None) -> tuple[Target, ...]:
    """The targets to build. One that the stack cannot serve is refused before any work."""
    release, table = inputs.spec.release, inputs.project.targets
    targets = table.parse(" ".join(release.default_targets) if text is None else text)
    for target in targets:
        if target.name not in release.supported_targets:
            nearest = table.nearest(target, release.supported_targets)
            raise UsageError(
                f"{inputs.spec.stack.name} does not support {target.name}: "
                f"{release.unsupported_because}",
                fix=f"The nearest target that works is {nearest}.",
            )
    return targets


def names(targets: Sequence[Target]) -> list[str]:
    return list(dict.fromkeys(target.name for target in targets))


def build(inputs: Inputs, targets: Sequence[Target]) -> tuple[Built, ...]:
    # All at once, which keeps the connections and the cores busy.
    inputs.machine.unpacked(inputs.lock, [*inputs.packages(), *inputs.lock.root("base")])
    return conan.build(inputs, names(targets))


def package(
    inputs: Inputs, built: Sequence[Built], targets: Sequence[Target], workloads: Sequence[Workload]
) -> Packaged:
    """Precompile the workloads and make the packages. Raises CasesFailedError."""
    # Targets that differ only in sramecc or in a count that is sold share a database.
    devices = {kdb.device_id(target): target for target in reversed(targets)}
    databases: dict[str, list[bundles.Layer]] = {name: [] for name in names(targets)}
    failed: list[Case] = []
    for _, target in sorted(devices.items()):
        try:
            databases[target.name].append(_database(inputs, built, target, workloads))
        except CasesFailedError as error:
            failed += error.cases
    if failed:
        raise CasesFailedError(failed)

    common = bundles.common(inputs, built)
    development = bundles.development(inputs, built, common)
    per_target = {n: bundles.for_target(inputs, built, common, n, d) for n, d in databases.items()}
    every = [common, development, *per_target.values()]
    debs = inputs.machine.map(
        lambda bundle: write_deb(inputs.machine, inputs.lock, inputs.spec.release, bundle), every
    )
    by_name = {bundle.name: deb for bundle, deb in zip(every, debs, strict=True)}
    return Packaged(common, development, per_target, by_name)


def installed(inputs: Inputs, debs: Sequence[Path]) -> Subject:
    """A clean base root in which apt has installed some of the stack's packages."""

    def make(folder: Path) -> None:
        with progress.step(f"Install {len(debs)} packages with apt"):
            install(inputs.machine, inputs.lock, debs, folder)

    root = inputs.machine.cached("roots", installed_key(inputs, debs), make)
    return Subject.at(f"stack:{inputs.spec.stack.name}", Tree(root), inputs.spec.release.prefix)


def installed_key(inputs: Inputs, debs: Sequence[Path]) -> str:
    """A package's folder in the cache is named after its inputs."""
    packages = sorted(deb.parent.name for deb in debs)
    return digest(base_key(inputs.lock), packages, code_digest("roots/installed.py"))


def device_key(inputs: Inputs, target: Target, workloads: Sequence[Workload]) -> str:
    """A digest of all that decides how workloads run, apart from the subject."""
    return digest(
        str(target),
        [each.model_dump() for each in (target.processor, target.generic, *workloads) if each],
        inputs.machine.toolbox.root_digest("device"),
        code_digest("device", "smoke", "findings.yaml"),
    )


def _database(
    inputs: Inputs, built: Sequence[Built], target: Target, workloads: Sequence[Workload]
) -> bundles.Layer:
    parts = [*bundles.layers(built, "common"), *bundles.layers(built, "target", target.name)]
    prefix = inputs.spec.release.prefix
    if target.card in target.processor.cards:
        target = replace(target, card=target.processor.cards[0])
    target = replace(target, sramecc=None, xnack=target.xnack or None)

    def make(folder: Path) -> None:
        machine, databases = inputs.machine, folder / DATABASES
        make_folders(databases)
        with progress.step(f"Precompile for {target}"), machine.scratch() as root:
            lay(base_root(machine, inputs.lock).top, root)
            for _, layer in parts:
                lay(layer, root, prefix)
            bundles.check_links(Tree(root), prefix)
            subject = Subject.at("the staged tree", Tree(root), prefix)
            cases = precompile(machine, subject, target, workloads, databases)
        if any(case.status == "fail" for case in cases):
            raise CasesFailedError(cases)

    identity = [key for key, _ in parts], base_key(inputs.lock)
    key = digest(identity, device_key(inputs, target, workloads))
    return f"kernel database {key}", inputs.machine.cached("kernels", key, make)
