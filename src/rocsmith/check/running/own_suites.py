"""Tests that run in a recipe's build folder, such as the project's own CTest suite."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.check.running.programs import Program, run_program
from rocsmith.device.testbed import Testbeds
from rocsmith.formats.tree import Tree
from rocsmith.lock.model import Package
from rocsmith.results.cases import Case
from rocsmith.results.verdict import Device
from rocsmith.spec import script
from rocsmith.spec.build_systems import system_of
from rocsmith.spec.build_systems.python import SITE, in_project
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.targets import Target
from rocsmith.subjects.subject import Subject

REQUIRED = "/required"


@dataclass(frozen=True)
class OwnSuite:
    name: str
    script: str
    launches: bool
    folder: Path
    """Has the sources as src/, and the build folder as build/."""

    def case(
        self,
        testbeds: Testbeds,
        subject: Subject,
        target: Target,
        device: Device,
        *,
        variables: Mapping[str, str],
        timeout: float | None = None,
    ) -> Case:
        """Run in the build's root. A suite checks results, so it needs a verdict."""
        name = subject.served.get(target.name, target.name)
        known = {"BUILDDIR": "/build", "REQUIRED": REQUIRED, "LIBDIR": LIBRARIES, "GFX": name}
        bed = testbeds.on(device, subject, target).setting(known | dict(variables))
        bed = bed.setting(_python_path(bed.sandbox.environment, subject.tree))
        program = Program(
            ("sh", "-euc", self.script),
            self.name,
            self.launches,
            timeout=timeout,
            copies=((self.folder / "src", "/src"), (self.folder / "build", "/build")),
            cwd="/build",
        )
        case = run_program(bed, program, device)
        if case.status == "not-run" and case.observed.level == "compiled":
            case = run_program(bed, program, "cpu")
        return case.observing(is_required=True)


def _python_path(variables: Mapping[str, str], tree: Tree) -> dict[str, str]:
    """Return the variable that finds the Python packages of a build and of what it requires."""
    sites = (f"{prefix}/{SITE}" for prefix in (variables["INSTALLED"], REQUIRED))
    folders = [*filter(tree.exists, sites), *filter(None, [variables.get("PYTHONPATH")])]
    return {"PYTHONPATH": ":".join(folders)} if folders else {}


def own_suites(recipe: Recipe, folder: Path) -> list[OwnSuite]:
    """Return a recipe's tests that need its build folder. `folder` has src/ and build/."""
    if not (recipe.build and recipe.keeps_build):
        return []
    if recipe.runs_own_suite and (system := system_of(recipe.build)):
        inside = script.project_folder(recipe)
        if not system.has_suite(folder / "src" / inside, folder / "build"):
            return []
        has_kernels = recipe.per_target or recipe.build.has_target_list
        name = f"{recipe.name}.{system.suite_name}"
        return [OwnSuite(name, system.suite(inside), has_kernels, folder)]

    def whole(run: str) -> str:
        is_python = recipe.build and recipe.build.python
        return in_project(script.project_folder(recipe), run) if is_python else run

    return [
        OwnSuite(f"{recipe.name}.{title}", whole(test.run), test.launches, folder)
        for title, test in recipe.tests.items()
        if test.run and test.needs_the_build
    ]


def library_path(tree: Tree, prefixes: list[str], gfx: str) -> list[str]:
    """Return the library folders that some prefixes have, with a target's own first."""
    folders = (f"{LIBRARIES}/{gfx}", LIBRARIES, "lib", "lib64")
    paths = (f"{prefix}/{folder}" for prefix in prefixes for folder in folders)
    return list(filter(tree.exists, paths))


@dataclass(frozen=True)
class InstalledSuite:
    """A suite of a release. It has the build's tools, and loads the libraries that ship."""

    suite: OwnSuite
    root: tuple[Package, ...]
    prefix: str
    files: Path
    """The recipe's part "test"."""

    def cases(
        self, testbeds: Testbeds, subject: Subject, target: Target, device: Device
    ) -> list[Case]:
        shipped = subject.tree.host(self.prefix)
        # The prefix /usr cannot cover the tools, so it is seen only where the build had it.
        place = REQUIRED if self.prefix == "/usr" else self.prefix
        top = testbeds.sandboxes.roots.tree(self.root).top
        tree = Tree(top, {REQUIRED: shipped, place: shipped, "/tests": self.files})
        folders = library_path(tree, [place], subject.served.get(target.name, target.name))
        in_root = replace(subject, tree=tree, own_folders=tuple(folders), other_folders=())
        variables = {"PREFIX": place, "INSTALLED": place, "TESTS": "/tests"}
        variables["LD_LIBRARY_PATH"] = ":".join(folders)
        case = self.suite.case(testbeds, in_root, target, device, variables=variables)
        libraries, launchers = map(self._as_installed, (case.libraries, case.launchers))
        return [replace(case, libraries=libraries, launchers=launchers)]

    def _as_installed(self, paths: Sequence[str]) -> tuple[str, ...]:
        return tuple(re.sub(f"^{REQUIRED}(?=/)", self.prefix, path) for path in paths)
