"""What a package adds so that the system's Python finds its modules, and the shell its scripts."""

import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from email.parser import BytesParser
from pathlib import Path
from typing import Self

from rocsmith.formats.tree import Tree, make_folders
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.packer import write_files
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.build_systems.python import SITE, WHEEL
from rocsmith.spec.stack_spec import StackSpec


def python_recipes(spec: StackSpec) -> list[str]:
    """Return the recipes that ship a Python project."""
    return [
        name
        for name, recipe in spec.recipes.items()
        if recipe.build and recipe.build.python and "common" in recipe.files
    ]


def built_wheel(build: FinishedBuild) -> Path:
    """Return a Python recipe's wheel as its back end made it."""
    (wheel,) = (build.folder / WHEEL).iterdir()
    return wheel


@dataclass(frozen=True)
class Exposure:
    """The files outside the prefix that lead into it."""

    package: str
    prefix: str
    scripts: tuple[str, ...]

    @classmethod
    def of(cls, stack: LockedStack, package: str, builds: Sequence[FinishedBuild]) -> Self | None:
        if not (own := _python_builds(stack, builds)):
            return None
        names = (name for build in own for name in Tree(build.folder / "common").names("/bin"))
        return cls(package, stack.spec.release.prefix, tuple(sorted(names)))

    def path_file(self, site: str) -> dict[str, str]:
        """Return the .pth file for a Python that reads the folder `site`, by its path."""
        own = f"{self.prefix}/{SITE}"
        return {} if site == own else {f"{site}/{self.package}.pth": f"{own}\n"}

    def write(self, top: Path) -> None:
        texts = self.path_file(f"/usr/{SITE}")
        write_files(top, {path.lstrip("/"): text for path, text in texts.items()})
        for name in self.scripts if self.prefix != "/usr" else ():
            make_folders(top / "usr/bin")
            (top / "usr/bin" / name).symlink_to(f"{self.prefix}/bin/{name}")


def for_its_python(bundle: Bundle, stack: LockedStack, builds: Sequence[FinishedBuild]) -> Bundle:
    """Have a bundle depend on the Python that built it, in the terms of each format."""
    if not (exposure := Exposure.of(stack, bundle.name, builds)):
        return bundle
    own = _python_builds(stack, builds)
    root = stack.lock.root(stack.spec.build_root(own[0].recipe))
    version = next(package.version for package in root if package.name == "python3")
    major, minor = map(int, version.split(".")[:2])
    python, later = f"{major}.{minor}", f"{major}.{minor + 1}"
    shipped = {
        _canonical(name.partition("-")[0])
        for other in (bundle, *bundle.required)
        for name in Tree(other.tree).names(f"{exposure.prefix}/{SITE}")
    }
    needed = sorted({name for build in own for name in _requirements(built_wheel(build))} - shipped)
    named = (name for name in bundle.depends.get("deb", ()) if name != "python3")
    depends = {
        "deb": (f"python3 (>= {python}~)", f"python3 (<< {later}~)", *named),
        "rpm": ("python3", f"python(abi) = {python}", *(f"python3dist({name})" for name in needed)),
        "arch": (f"python>={python}", f"python<{later}", *(f"python-{name}" for name in needed)),
    }
    path_file = exposure.path_file(f"/usr/lib/python{python}/site-packages")
    return replace(bundle, depends=depends, texts={"rpm": path_file, "arch": path_file})


def _python_builds(stack: LockedStack, builds: Sequence[FinishedBuild]) -> list[FinishedBuild]:
    names = python_recipes(stack.spec)
    return [build for build in builds if build.recipe in names and not build.target]


def _requirements(wheel: Path) -> list[str]:
    """Return the names of the projects that a wheel needs, without those under a condition."""
    with zipfile.ZipFile(wheel) as archive:
        names = (name for name in archive.namelist() if re.fullmatch(r"[^/]+-info/METADATA", name))
        fields = BytesParser().parsebytes(archive.read(next(names)))
    lines = (str(line) for line in fields.get_all("Requires-Dist", ()) if ";" not in str(line))
    return [_canonical(match[0]) for line in lines if (match := re.match(r"[\w.-]+", line))]


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
