"""The layers that an image's definition adds: wheels, rocsmith itself, files and links."""

import shutil
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path, PurePosixPath

from rocsmith.engine.cache import ResultCache
from rocsmith.engine.code import package_files
from rocsmith.engine.keys import HashedPath
from rocsmith.formats.archives import Unpacker
from rocsmith.formats.tree import Tree, make_folders
from rocsmith.formats.wheels import install_wheel
from rocsmith.knowledge import PACKAGE
from rocsmith.lock import wheels
from rocsmith.lock.model import Wheels
from rocsmith.lock.stack import LockedStack
from rocsmith.lock.store import Store
from rocsmith.packaging.images.oci import Layer
from rocsmith.spec.project import BUNDLED, FOLDERS

_LAUNCHER = "#!/usr/bin/python3\nfrom rocsmith.cli import main\nmain()\n"


def site_packages(pinned: Wheels) -> str:
    return f"/usr/local/lib/python{pinned.python}/dist-packages"


def wheel_layer(cache: ResultCache, store: Store, stack: LockedStack, name: str) -> Layer:
    tree = cache.result("trees", _install_wheels, store, stack.lock.wheels[name])
    return Layer(f"{name}-wheels", tree)


def file_layer_name(image: str) -> str:
    return f"{image}-files"


def file_layer(cache: ResultCache, base: Tree, stack: LockedStack, name: str) -> Layer:
    image, project = stack.spec.images[name], stack.project

    def real(path: str | PurePosixPath) -> str:
        """Follow the base's links. A layer with a folder /bin would replace the link /bin."""
        return f"{base.resolve(str(PurePosixPath(path).parent))}/{PurePosixPath(path).name}"

    links = {real(place): points_to for place, points_to in image.links.items()}
    files: dict[str, Path] = {}
    if image.rocsmith:
        files |= _own_files(cache, site_packages(stack.lock.wheels[name]))
    for place, top in image.files.items():
        for file in project.files_at(top):
            files[real(place / PurePosixPath(file).relative_to(top))] = project.path(file)
    hashed = {place: HashedPath.of(source) for place, source in files.items()}
    tree = cache.result("trees", _copy, hashed, links)
    return Layer(file_layer_name(name), tree)


def _install_wheels(folder: Path, store: Store, pinned: Wheels) -> None:
    make_folders(Tree(folder).host(site_packages(pinned)))
    for name, wheel in wheels.fetch(pinned, store).items():
        install_wheel(wheel, name, folder, site_packages(pinned))


def _copy(folder: Path, files: Mapping[str, HashedPath], links: Mapping[str, str]) -> None:
    into = Unpacker(folder)
    for place, source in files.items():
        shutil.copyfile(source.path, file := into.vacant(place))
        # The mode must follow from the content, which is all that the lock records.
        with file.open("rb") as content:
            file.chmod(0o755 if content.read(4).startswith((b"#!", b"\x7fELF")) else 0o644)
    for place, points_to in links.items():
        into.vacant(place).symlink_to(points_to)


def _own_files(cache: ResultCache, site: str) -> dict[str, Path]:
    """Return rocsmith's files by their path in an image, alike from a checkout and a wheel."""
    files = {f"{site}/rocsmith/{path.relative_to(PACKAGE)}": path for path in package_files()}
    for path in (found for name in FOLDERS for found in sorted((BUNDLED / name).rglob("*"))):
        if path.is_file() and "__pycache__" not in path.relative_to(BUNDLED).parts:
            files[f"{site}/rocsmith/data/{path.relative_to(BUNDLED)}"] = path
    metadata = f"Metadata-Version: 2.1\nName: rocsmith\nVersion: {version('rocsmith')}\n"
    about = f"{site}/rocsmith-{version('rocsmith')}.dist-info/METADATA"
    files[about] = cache.text_file("METADATA", metadata)
    return files | {"/usr/local/bin/rocsmith": cache.text_file("rocsmith", _LAUNCHER)}
