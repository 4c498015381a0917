"""`rocsmith test --base`: someone else's ROCm in place of the stack's."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from rocsmith.build import toolchain
from rocsmith.build.toolchain import Toolchain
from rocsmith.check.examining import Examiner
from rocsmith.errors import UsageError
from rocsmith.hashing import digest
from rocsmith.lock.model import Package
from rocsmith.lock.stack import LockedStack
from rocsmith.spec.project import BUNDLED
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.targets import TargetChoice
from rocsmith.subjects import layered
from rocsmith.subjects.contents import LAYOUTS
from rocsmith.subjects.names import SubjectName
from rocsmith.subjects.opening import Opening
from rocsmith.subjects.sandbox import PATH, Sandbox
from rocsmith.subjects.stamps import stamp
from rocsmith.subjects.subject import Subject, library_folders

_OF_ROCM = re.compile(LAYOUTS["projects"])
_OF_A_COMPILER = re.compile(LAYOUTS["compiler_packages"])
# A build mounts its own folders at these places, and hipcc passes its paths through a shell.
_USABLE_PLACE = re.compile(r"(?!/(src|build|dest|required|installed|tmp/out)(/|$))[\w/.+@-]+")
_PROGRAMS = {"cmake": ("cmake", "ctest"), "meson": ("meson", "ninja"), "python": ("python3",)}
_PRINT_MISSING = """\
import importlib.util, sys
for module in sys.argv[1:]:
    if not getattr(importlib.util.find_spec(module), "origin", None):
        print(module)
"""


def without_rocm(stack: LockedStack, tested: Sequence[str]) -> LockedStack:
    """Leave out the recipes that the base stands in for: ROCm's, and Debian's binaries."""
    spec = stack.spec
    for name in tested:
        if not spec.recipes[name].build or spec.recipes[name].source.debian:
            raise UsageError(f"--base builds from source, and {name} is made of Debian's binaries.")

    def is_kept(name: str) -> bool:
        is_own = name in tested or name in spec.trees or not (BUNDLED / "recipes" / name).is_dir()
        return not spec.recipes[name].source.debian and (is_own or not _OF_ROCM.match(name))

    recipes = {
        name: recipe.model_copy(update={"requires": tuple(filter(is_kept, recipe.requires))})
        for name, recipe in spec.recipes.items()
        if is_kept(name)
    }
    return replace(stack, spec=replace(spec, recipes=recipes, served={})).only(tested)


def opened_base(
    examiner: Examiner, stack: LockedStack, name: SubjectName, cleanup: ExitStack
) -> Toolchain:
    """Open a base to build in. One that is no whole root is laid over the recipes' tools."""
    sandboxes, tools = examiner.services.sandboxes, _tools_without_rocm(stack)

    def tools_root() -> Subject:
        sandbox = sandboxes.tools(tools)
        return Subject("the build's tools", sandbox.view, environment=sandbox.environment)

    opening = Opening(
        sandboxes,
        project=examiner.project,
        stacks=examiner.stacks,
        targets=TargetChoice(),
        cleanup=cleanup,
        default_base=tools_root,
        can_mount_at=lambda place: bool(_USABLE_PLACE.fullmatch(place)),
    )
    subject = layered.with_usual_link(opening.unscanned(name), opening.scratch())
    tree = subject.tree
    variables = {"PATH": f"/usr/local/sbin:/usr/local/bin:{PATH}", **subject.environment}
    prefix = _prefix(name, subject)
    search_paths = toolchain.search_paths(tree, prefix, variables)
    variables |= toolchain.environment(tree, prefix, variables)
    own = (*library_folders(tree, prefix), *subject.own_folders)
    subject = replace(subject, environment=variables, own_folders=own)
    if not subject.library("libamdhip64"):
        raise UsageError(f"{name} has no HIP runtime: libamdhip64 is missing or damaged.")
    for recipe in stack.spec.recipes.values():
        _require_programs(name, subject, recipe)
        if recipe.build and recipe.build.python:
            _require_modules(name, sandboxes.sandbox(tree).setting(variables), recipe)

    files = _stamps(examiner, name, subject, prefix)
    if subject.layers:
        files += [package.sha256 for package in tools]
        advice = (
            f"ROCm's own libraries must be in {name}. For any other tool or library, name its "
            'Debian package in the recipe\'s "build.packages", and run `rocsmith lock`.'
        )
    else:
        advice = f"If it lacks a tool or a library, install that in {name}. The stack adds none."
    return Toolchain(subject, digest(files, variables), search_paths, advice)


def _tools_without_rocm(stack: LockedStack) -> list[Package]:
    """Return the packages of the recipes' build roots, but for ROCm and its compiler."""
    spec, found = stack.spec, dict[str, Package]()
    for name in (name for name, recipe in reversed(list(spec.recipes.items())) if recipe.build):
        root = spec.build_root(name)
        laid_in = {package.partition("/")[0] for package in spec.roots[root].without_depends}
        own = {
            package.name: package
            for package in stack.lock.packages_of(root)
            if package.name not in laid_in
            and not (_OF_ROCM.match(package.source) or _OF_A_COMPILER.match(package.name))
        }
        # The root of a recipe that another requires may be of another suite.
        if all(found.get(key, package).sha256 == package.sha256 for key, package in own.items()):
            found |= own
    return list(found.values())


def _prefix(name: SubjectName, subject: Subject) -> str:
    """Return the prefix of the base's ROCm. Raises UsageError if it cannot compile HIP."""
    tree = subject.tree
    if laid := subject.laid_prefix:
        places = [laid, *tree.glob(f"{laid}/core-*")]
    else:
        places = list(toolchain.prefixes(tree, subject.environment))
    if not (prefix := toolchain.best_prefix(tree, places)):
        where = "its bin folder" if laid else "its PATH, its ROCM_PATH or /opt/rocm"
        raise UsageError(
            f"{name} has no HIP compiler: hipcc is not in {where}.",
            fix="Name a development image, or a root or a prefix that has ROCm's compiler.",
        )
    if not toolchain.has_headers(tree, prefix):
        raise UsageError(
            f"{name} has hipcc, but not HIP's headers: include/hip/hip_runtime.h is missing.",
            fix="Add HIP's development package to it.",
        )
    return prefix


def _require_programs(name: SubjectName, subject: Subject, recipe: Recipe) -> None:
    needed = ["sh"] if recipe.build else []
    for system, programs in _PROGRAMS.items():
        if getattr(recipe.build, system, None):
            needed += programs
    folders = subject.environment["PATH"].split(":")
    for program in needed:
        if not any(subject.tree.exists(f"{folder}/{program}") for folder in folders):
            raise UsageError(
                f"{name} has no {program}, which the recipe {recipe.name} is built with.",
                fix="Install it there. Or name only the prefix of its ROCm as --base, and the "
                "stack's tools are used.",
            )


def _require_modules(name: SubjectName, sandbox: Sandbox, recipe: Recipe) -> None:
    needed = ["build", "installer", *(["pytest"] if recipe.runs_own_suite else [])]
    done = sandbox.run(["python3", "-c", _PRINT_MISSING, *needed], cwd="/tmp")
    done.check(f"The Python of {name}")
    if missing := [module for module in needed if module in done.output.splitlines()]:
        raise UsageError(
            f"The Python of {name} lacks {' and '.join(missing)}, for the recipe {recipe.name}.",
            fix=f"Run `pip install {' '.join(missing)}` there.",
        )


def _stamps(examiner: Examiner, name: SubjectName, subject: Subject, prefix: str) -> list[str]:
    """Return values that change when a file of the base does."""
    if name.kind != "folder":
        # It lies in the cache, where a folder is named for its content.
        return [str(folder) for folder, _ in subject.layers] or [str(subject.tree.top)]
    folders = [name.paths[0].resolve()]
    if folders == [Path("/")]:
        folders = list(map(subject.tree.host, (*LAYOUTS["host_folders"], "/etc", prefix)))
    own = {examiner.services.cache.home.resolve(), examiner.project.folder.resolve()}
    return [stamp(folder, without=own) for folder in dict.fromkeys(folders)]
