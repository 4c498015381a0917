"""The layers that an image's definition adds: wheels, rocsmith itself, files and links."""

import configparser
import re
import shutil
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path, PurePosixPath

import rocsmith
from rocsmith.build.inputs import Inputs
from rocsmith.cache import code_digest, digest, sha256
from rocsmith.formats.archives import Unpacker, unpack_wheel
from rocsmith.formats.tree import make_folders
from rocsmith.lock import wheels
from rocsmith.roots.installed import base_root
from rocsmith.ship.bundle import Bundle
from rocsmith.spec.project import BUNDLED, FOLDERS

_LAUNCHER = "#!/usr/bin/python3\nimport sys\nimport {0}\nsys.exit({0}.{1}())\n"


def site_packages(inputs: Inputs, image: str) -> str:
    return f"/usr/local/lib/python{inputs.lock.wheels[image].python}/dist-packages"


def layers(inputs: Inputs, name: str) -> Iterator[Bundle]:
    image = inputs.spec.images[name]
    if image.python:
        yield _wheel_layer(inputs, name)
    if image.files or image.links or image.rocsmith:
        yield _file_layer(inputs, name)


def _layer(inputs: Inputs, name: str, content: object, fill: Callable[[Unpacker], None]) -> Bundle:
    key = digest(content, code_digest("pipeline/additions.py"))
    tree = inputs.machine.cached("trees", key, lambda folder: fill(Unpacker(folder)))
    return Bundle(name, "", "", tree, key)


def _wheel_layer(inputs: Inputs, name: str) -> Bundle:
    pinned = inputs.lock.wheels[name]

    def install(into: Unpacker) -> None:
        make_folders(folder := into.tree.host(site_packages(inputs, name)))
        for wheel in wheels.fetch(pinned, inputs.machine.store).values():
            unpack_wheel(wheel, folder)
        _add_launchers(into, folder)

    return _layer(inputs, f"{name}-wheels", pinned.model_dump(), install)


def _file_layer(inputs: Inputs, name: str) -> Bundle:
    image = inputs.spec.images[name]
    base = base_root(inputs.machine, inputs.lock, inputs.spec.image_root(name))

    def real(path: str | PurePosixPath) -> str:
        """A layer that had a folder /bin would replace the link of that name in the base."""
        return f"{base.resolve(str(PurePosixPath(path).parent))}/{PurePosixPath(path).name}"

    links = {real(place): points_to for place, points_to in image.links.items()}
    files = _own_files(site_packages(inputs, name)) if image.rocsmith else {}
    for place, top in image.files.items():
        for file in inputs.project.files_at(top):
            files[real(place / PurePosixPath(file).relative_to(top))] = inputs.project.path(file)

    def copy(into: Unpacker) -> None:
        for place, source in files.items():
            shutil.copyfile(source, file := into.vacant(place))
            # The lock has a file's content, but not its mode.
            with file.open("rb") as content:
                file.chmod(0o755 if content.read(4).startswith((b"#!", b"\x7fELF")) else 0o644)
        for place, points_to in links.items():
            into.vacant(place).symlink_to(points_to)
        if image.rocsmith:
            _register_rocsmith(into, site_packages(inputs, name))

    hashes = {place: sha256(source) for place, source in files.items()}
    return _layer(inputs, f"{name}-files", (hashes, links, version("rocsmith")), copy)


def _own_files(site: str) -> dict[str, Path]:
    """The same from a checkout as from a wheel."""
    package = Path(rocsmith.__file__).parent
    tops = {f"{site}/rocsmith": package} | {
        f"{site}/rocsmith/data/{n}": BUNDLED / n for n in FOLDERS
    }
    return {
        f"{place}/{path.relative_to(top)}": path
        for place, top in tops.items()
        for path in sorted(top.rglob("*"))
        if path.is_file() and "__pycache__" not in path.relative_to(top).parts
    }


def _register_rocsmith(into: Unpacker, site: str) -> None:
    about = f"{site}/rocsmith-{version('rocsmith')}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: rocsmith\nVersion: {version('rocsmith')}\n"
    _write(into, f"{about}/METADATA", metadata, 0o644)
    _write(into, "/usr/local/bin/rocsmith", _LAUNCHER.format("rocsmith.__main__", "run"), 0o755)


def _add_launchers(into: Unpacker, site: Path) -> None:
    for file in sorted(site.glob("*.dist-info/entry_points.txt")):
        points = configparser.ConfigParser(interpolation=None, delimiters="=", strict=False)
        points.optionxform = str  # type: ignore[assignment,method-assign]
        points.read(file, encoding="utf-8")
        for name, call in points.items("console_scripts") if "console_scripts" in points else ():
            if found := re.match(r"([\w.]+)\s*:\s*([\w.]+)", call):
                _write(into, f"/usr/local/bin/{name}", _LAUNCHER.format(*found.groups()), 0o755)


def _write(into: Unpacker, place: str, text: str, mode: int) -> None:
    (file := into.vacant(place)).write_text(text, encoding="utf-8")
    file.chmod(mode)
