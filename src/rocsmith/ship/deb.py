"""A bundle as a .deb, made by the locked dpkg-deb."""

import hashlib
import textwrap
from collections.abc import Sequence
from pathlib import Path

from debian.deb822 import Deb822

from rocsmith import progress
from rocsmith.cache import code_digest, digest
from rocsmith.formats.tree import is_regular, lay, make_folders, walk
from rocsmith.lock.model import Lock
from rocsmith.roots.installed import base_key, base_root
from rocsmith.roots.machine import Machine
from rocsmith.ship.bundle import Bundle
from rocsmith.ship.depends import debian_depends, outside_needs
from rocsmith.spec.stack import Release

# xz packs 2 to 3 MB a second. Any count of threads gives zstd the same bytes.
_COMPRESSION = ("-Zzstd", "-z6")


def write_deb(machine: Machine, lock: Lock, release: Release, bundle: Bundle) -> Path:
    version = f"{release.version}-{release.revision}"
    name = f"{bundle.name}_{version}_amd64.deb"
    fields = _fields(release, bundle, version)

    def make(folder: Path) -> None:
        beside = [bundle.requires.tree] if bundle.requires else []
        system = debian_depends(outside_needs(bundle.tree, beside), base_root(machine, lock))
        sandbox = machine.sandbox(machine.root(lock, "tools"))
        with progress.step(f"Pack {name}"), machine.scratch() as scratch:
            lay(bundle.tree, scratch / "tree")
            _write_control(scratch / "tree", fields, system)
            sandbox.bind(scratch / "tree", "/tree").bind(folder, "/out", writable=True).setting(
                {"SOURCE_DATE_EPOCH": str(lock.epoch), "TMPDIR": "/out"}
            ).run(
                [
                    "dpkg-deb",
                    "--root-owner-group",
                    *_COMPRESSION,
                    "--build",
                    "/tree",
                    f"/out/{name}",
                ]
            ).check(f"Packing {name}")

    key = digest(bundle.key, fields, base_key(lock), lock.root_digest("tools"), code_digest("ship"))
    return machine.cached("packages", key, make) / name


def _fields(release: Release, bundle: Bundle, version: str) -> dict[str, str]:
    required = bundle.requires
    description = textwrap.wrap(bundle.description, 78, initial_indent=" ", subsequent_indent=" ")
    return {
        "Package": bundle.name,
        "Version": version,
        "Architecture": "amd64",
        "Maintainer": release.maintainer,
        "Depends": f"{required.name} (= {version}), {required.build_name}" if required else "",
        "Provides": "" if required else bundle.build_name,
        "Section": "science",
        "Priority": "optional",
        "Description": "\n".join([bundle.summary, *description]),
    }


def _write_control(tree: Path, fields: dict[str, str], system: Sequence[str]) -> None:
    files = [path for path in walk(tree) if is_regular(path)]
    kib = sum(-(-path.stat().st_size // 1024) for path in files)
    depends = ", ".join(filter(None, (fields["Depends"], *system)))
    control = {**fields, "Depends": depends, "Installed-Size": str(kib)}
    texts = {
        "control": str(Deb822({key: value for key, value in control.items() if value})),
        "md5sums": "".join(f"{_md5(path)}  {path.relative_to(tree)}\n" for path in files),
    }
    make_folders(tree / "DEBIAN")
    for name, text in texts.items():
        (tree / "DEBIAN" / name).write_text(text, encoding="utf-8")
        (tree / "DEBIAN" / name).chmod(0o644)


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
