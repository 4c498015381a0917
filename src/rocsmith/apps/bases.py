"""`rocsmith test --base`: someone else's ROCm in place of the stack's."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from rocsmith.build import toolchain
from rocsmith.build.toolchain import Toolchain
from rocsmith.check.examining import Examiner
from rocsmith.errors import UsageError
from rocsmith.hashing import digest
from rocsmith.lock.stack import LockedStack
from rocsmith.spec.targets import TargetChoice
from rocsmith.subjects.names import SubjectName
from rocsmith.subjects.opening import Opening
from rocsmith.subjects.sandbox import PATH


def without_rocm(stack: LockedStack, tested: Sequence[str]) -> LockedStack:
    """Keep the recipes that are built from source alone. The base has what the others repackage."""
    spec = stack.spec
    for name in tested:
        if not spec.recipes[name].build or spec.recipes[name].source.debian:
            raise UsageError(f"--base builds from source, and {name} is made of Debian's binaries.")
    kept = [name for name, recipe in spec.recipes.items() if name in tested or recipe.stands_alone]
    recipes = {
        name: spec.recipes[name].model_copy(
            update={
                "requires": tuple(other for other in spec.closure([name])[:-1] if other in kept)
            }
        )
        for name in kept
    }
    return replace(stack, spec=replace(spec, recipes=recipes, served={}))


def opened_base(
    examiner: Examiner, stack: LockedStack, name: SubjectName, cleanup: ExitStack
) -> Toolchain:
    opening = Opening(
        examiner.services.sandboxes,
        project=examiner.project,
        stacks=examiner.stacks,
        targets=TargetChoice(),
        cleanup=cleanup,
    )
    subject = opening.subject(name)
    tree, variables = subject.tree, {"PATH": f"/usr/local/bin:{PATH}", **subject.environment}
    prefix = subject.laid_prefix or toolchain.rocm_prefix(tree)
    variables |= toolchain.environment(tree, prefix, variables)
    compilers = [f"{folder}/hipcc" for folder in variables["PATH"].split(":")]
    if not (compiler := next(filter(tree.exists, compilers), None)):
        raise UsageError(
            f"{name} has no HIP compiler: hipcc is not in {variables['PATH']}.",
            fix="Name a development image, or a root or a prefix that has ROCm's compiler.",
        )
    status = tree.host(compiler).stat()
    identity = digest(compiler, status.st_size, status.st_mtime_ns, variables)
    return Toolchain(replace(subject, environment=variables), identity)
