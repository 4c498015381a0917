"""The kernel database that a target's package ships."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith import progress
from rocsmith.check.running.kernel_databases import precompile
from rocsmith.device.testbed import Testbeds
from rocsmith.formats.tree import Tree, lay, make_folders
from rocsmith.libraries.miopen.installation import DATABASES
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.stack_packages import StagedPart, check_links, staged_parts
from rocsmith.release.installing import in_prefix
from rocsmith.results.result import TestResults
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload
from rocsmith.subjects.installed import BaseRoot, base_tree
from rocsmith.subjects.subject import Subject


@dataclass(frozen=True)
class CompilerCaches:
    """comgr's caches during one release. A target's tests reuse what was precompiled for it."""

    folder: Path

    def key_material(self) -> None:
        """Add nothing to a key, as they start empty and only the stack's compiler fills them."""

    def given_to(self, subject: Subject, target: Target) -> Subject:
        (own := self.folder / subject.served.get(target.name, target.name)).mkdir(exist_ok=True)
        return replace(subject, compiler_cache=own)


def kernel_database(
    testbeds: Testbeds,
    compiled: CompilerCaches,
    stack: LockedStack,
    built: Sequence[FinishedBuild],
    shared: Mapping[str, Bundle],
    target: Target,
    workloads: Sequence[Workload],
) -> StagedPart:
    """Precompile the workloads for a target. Raises CasesFailedError if one of them fails."""
    added = stack.spec.added_recipes if "" in stack.spec.packages else ()
    of_base = [build for build in built if build.recipe not in added]
    parts = staged_parts(of_base, "target", target.name)
    folder = testbeds.cache.result(
        "kernels",
        _precompile,
        testbeds=testbeds,
        compiled=compiled,
        base=BaseRoot.of(stack.lock),
        shared=[bundle.tree for bundle in shared.values() if not (added and bundle.is_added)],
        prefix=stack.spec.release.prefix,
        parts=parts,
        target=target,
        workloads=workloads,
    )
    return StagedPart("the kernel database", folder)


def _precompile(
    folder: Path,
    testbeds: Testbeds,
    compiled: CompilerCaches,
    base: BaseRoot,
    shared: Sequence[Path],
    prefix: str,
    parts: Sequence[StagedPart],
    target: Target,
    workloads: Sequence[Workload],
) -> None:
    make_folders(databases := folder / DATABASES)
    clean = base_tree(testbeds.cache, testbeds.sandboxes, base)
    with progress.step(f"Precompile for {target}"), testbeds.cache.scratch() as root:
        for layer in (clean.top, *shared):
            lay(layer, root)
        for part in parts:
            lay(part.folder, root, prefix)
        check_links(Tree(root), prefix)
        subject = compiled.given_to(in_prefix("the stack", root, prefix), target)
        cases = precompile(testbeds, subject, target, workloads, folder=databases)
    TestResults(cases).passed()
