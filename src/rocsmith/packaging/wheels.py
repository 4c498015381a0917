"""A Python recipe's wheel as it is released: without the build's paths, and through auditwheel."""

import re
import shutil
import time
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from rocsmith import progress
from rocsmith.build import requirements
from rocsmith.build.companions import patch
from rocsmith.build.requirements import Requirement
from rocsmith.check.running.own_suites import REQUIRED, library_path
from rocsmith.engine.cache import ResultCache
from rocsmith.formats import elf
from rocsmith.formats.archives import unpack_source
from rocsmith.formats.licensing import main_licence
from rocsmith.formats.tree import below, walk
from rocsmith.hashing import sha256
from rocsmith.knowledge import known
from rocsmith.lock.components import Component, of_package
from rocsmith.lock.model import Package
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.bundle import is_binary
from rocsmith.packaging.python_packages import built_wheel
from rocsmith.packaging.sbom import Item
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.build_systems.python import FIND_BLAS
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import Recipe
from rocsmith.subjects.contents import is_rocm_library
from rocsmith.subjects.roots import Roots
from rocsmith.subjects.sandbox import Sandbox
from rocsmith.subjects.sandboxes import Sandboxes

TOOLS = "auditwheel"
"""The root of the toolbox that has it."""
_NEVER_GRAFTED: Sequence[str] = known("packaging/wheels.yaml")["never_grafted"]
_GRAFTED = re.compile(r"[^/]+\.libs/([^./]+)-[0-9a-f]{8}(\..+)")
_REPAIR = f"""{FIND_BLAS}
folders=$FOLDERS${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}
exec python3 -m auditwheel repair --ldpaths "$folders" --wheel-dir /out "$@"
"""


def make_wheel(
    cache: ResultCache,
    sandboxes: Sandboxes,
    stack: LockedStack,
    name: str,
    built: Sequence[FinishedBuild],
) -> Path:
    """Return the wheel of a recipe. `built` has its build, and those that it requires."""
    others = stack.spec.closure([name])[:-1]
    folder = cache.result(
        "packages",
        _write_wheel,
        cache=cache,
        sandboxes=sandboxes,
        wheel=built_wheel(next(build for build in built if build.recipe == name)),
        root=stack.lock.packages_of(stack.spec.build_root(name)),
        required=[Requirement.at(build.folder) for build in built if build.recipe in others],
        epoch=stack.lock.epoch,
    )
    (wheel,) = folder.iterdir()
    return wheel


def _write_wheel(
    folder: Path,
    cache: ResultCache,
    sandboxes: Sandboxes,
    wheel: Path,
    root: tuple[Package, ...],
    required: Sequence[Requirement],
    epoch: int,
) -> None:
    """auditwheel runs in the build's root, so it grafts the libraries that were linked."""
    sandbox = sandboxes.tools(root)
    with progress.step(f"Pack {wheel.name}"), cache.scratch() as job, cache.scratch() as prefix:
        unpack_source(wheel, files := job / "files")
        if not (binaries := list(filter(is_binary, walk(files)))):
            _zip(files, folder / wheel.name, epoch)
            return
        requirements.lay_out(required, prefix)
        for binary in binaries:
            _drop_outside_paths(sandbox, binary)
        _zip(files, job / wheel.name, epoch)
        for library in filter(is_binary, list(walk(prefix))):
            if not is_rocm_library(library.name):
                _drop_companions(sandbox, library)

        sandboxes.require(TOOLS)
        tool = sandboxes.roots.root(sandboxes.roots.toolbox, TOOLS)
        sandbox = sandbox.bind(tool.host("/usr/lib/python3/dist-packages"), "/tmp/auditwheel")
        sandbox = sandbox.bind(job, "/job").bind(prefix, REQUIRED)
        sandbox = sandbox.bind(folder, "/out", writable=True)
        names = {name for binary in binaries for name in elf.dynamic(binary).needed}
        names.update(sandbox.tree.names(f"/usr/{LIBRARIES}"), (path.name for path in walk(prefix)))
        names -= {binary.name for binary in binaries}
        excluded = [*sorted(filter(is_rocm_library, names)), *_NEVER_GRAFTED]
        variables = {
            "FOLDERS": ":".join(library_path(sandbox.view, [REQUIRED, "/usr"], "")),
            "PYTHONPATH": "/tmp/auditwheel",
            "PYTHONHASHSEED": "0",
            "SOURCE_DATE_EPOCH": str(epoch),
        }
        arguments = [*(f"--exclude={name}" for name in excluded), f"/job/{wheel.name}"]
        done = sandbox.setting(variables).run(["sh", "-euc", _REPAIR, "sh", *arguments])
        done.check(f"auditwheel on {wheel.name}")


def _drop_outside_paths(tools: Sandbox, binary: Path) -> None:
    """Keep only the entries of a binary's search path that are relative to it."""
    dynamic = elf.dynamic(binary)
    kept = [path for path in dynamic.search_path if path.startswith(("$ORIGIN", "${ORIGIN}"))]
    if len(kept) == len(dynamic.search_path):
        return
    patch(tools, binary, "--remove-rpath")
    if kept:
        kind = ["--force-rpath"] if dynamic.is_rpath else []
        patch(tools, binary, *kind, "--set-rpath", ":".join(kept))


def _drop_companions(tools: Sandbox, library: Path) -> None:
    """Undo what staging added to a library that may be grafted."""
    for name in elf.dynamic(library).needed:
        if name.startswith("librocsmith-hip-check"):
            patch(tools, library, "--remove-needed", name)


def _zip(folder: Path, wheel: Path, epoch: int) -> None:
    """Pack a wheel with one time and the usual modes. auditwheel corrects its RECORD."""
    names = sorted(below(folder, folders=False), key=lambda name: (".dist-info/" in name, name))
    with zipfile.ZipFile(wheel, "w") as archive:
        for name in names:
            status = (folder / name).stat()
            member = zipfile.ZipInfo(name, time.gmtime(epoch)[:6])
            member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, status.st_size
            member.external_attr = (0o100755 if status.st_mode & 0o100 else 0o100644) << 16
            with (folder / name).open("rb") as source, archive.open(member, "w") as into:
                shutil.copyfileobj(source, into)


def wheel_contents(roots: Roots, stack: LockedStack, recipe: Recipe, wheel: Path) -> Iterator[Item]:
    """Yield a wheel's entry for the SBOM, and one for each Debian package that was grafted."""
    with zipfile.ZipFile(wheel) as archive:
        members = archive.namelist()
        binaries = [name for name in members if archive.open(name).read(4) == b"\x7fELF"]
    name, version = wheel.name.split("-")[:2]
    component = Component(recipe.name, "wheel", name, version, sha256(wheel), wheel.name)
    yield Item.of(component, licence="", files=binaries, recipe=recipe)

    matches = filter(None, map(_GRAFTED.fullmatch, binaries))
    grafted = {match[1] + match[2]: match[0] for match in matches}
    packages = stack.lock.packages_of(stack.spec.build_root(recipe.name)) if grafted else ()
    for package, folder in zip(packages, roots.unpacked(packages), strict=True):
        if files := [grafted[path.name] for path in walk(folder) if path.name in grafted]:
            notice = roots.tree(packages).text(f"/usr/share/doc/{package.name}/copyright")
            component = of_package(recipe.name, package)
            yield Item.of(component, licence=main_licence(notice), files=files, recipe=recipe)
