"""Subjects that are laid over a base: packages, a staging folder or a prefix."""

import os
import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from rocsmith.formats.tree import Tree, is_folder
from rocsmith.spec.stack import Extends
from rocsmith.subjects.contents import LAYOUTS, is_rocm_library
from rocsmith.subjects.sandbox import PATH
from rocsmith.subjects.sandboxes import Sandboxes
from rocsmith.subjects.subject import Subject
from rocsmith.subjects.union import Union

USUAL_PREFIX = "/opt/rocm"
_HOST = Tree(Path("/"))


def kind_of(folder: Path) -> Literal["root", "staging", "prefix"]:
    """Classify a folder. A staging folder, such as a DESTDIR, has /usr or /opt but no loader."""
    tree = Tree(folder)
    if tree.exists("/usr") and tree.exists("/lib64/ld-linux-x86-64.so.2"):
        return "root"
    if is_folder(folder / "bin") and tree.exists("/bin/hipcc"):
        return "prefix"  # A conda environment may have an opt of its own.
    return "staging" if tree.exists("/usr") or tree.exists("/opt") else "prefix"


def root(name: str, folder: Path) -> Subject:
    """Open a root, with its /etc/environment.

    The subject "/" keeps the user's ROCm variables too.
    """
    tree = Tree(folder)
    environment = dict(assignments(tree.text("/etc/environment")))
    if tree == _HOST:
        environment |= {k: v for k, v in os.environ.items() if re.match(LAYOUTS["variables"], k)}
    return Subject(name, tree, environment=environment)


def assignments(script: str) -> list[tuple[str, str]]:
    """Return the plain NAME=VALUE lines of a file. Nothing in the file is run or expanded."""
    found = []
    for name, value in re.findall(r"^[ \t]*(?:export[ \t]+)?(\w+)=(.*)$", script, re.MULTILINE):
        with suppress(ValueError):
            found.append((name, " ".join(shlex.split(value, comments=True))))
    return found


def over(
    name: str,
    base: Subject,
    layers: Sequence[Path],
    scratch: Path,
    links: Mapping[str, str] | None = None,
) -> Subject:
    """Overlay folders that have the layout of a root on a base."""
    union = Union(base.tree, scratch)
    for layer in layers:
        union.add(layer)
    for path, points_to in (links or {}).items():
        union.link(path, points_to)
    return laid(name, base, union.tree, [(layer, "/") for layer in layers])


def prefix_over(name: str, base: Subject, files: Path, scratch: Path, *, at: str) -> Subject:
    """Overlay the files of a prefix at a path."""
    prefix = Path(at)
    if base.tree == _HOST and is_folder(prefix):
        tree = Tree(_HOST.top, {str(prefix): files})
    else:
        union = Union(base.tree, scratch)
        union.mount(files, str(prefix))
        tree = union.tree
    tops = [path.name for path in files.glob("lib*") if path.is_dir()] or [""]
    if (files / "bin").is_dir():
        path = f"{prefix}/bin:{base.environment.get('PATH', f'/usr/local/bin:{PATH}')}"
        base = replace(base, environment={**base.environment, "PATH": path})
    subject = laid(name, base, tree, [(files / top, str(prefix / top)) for top in tops])
    return replace(subject, laid_prefix=str(prefix))


def with_usual_link(subject: Subject, scratch: Path) -> Subject:
    """Link /opt/rocm to a subject's prefix, as many projects look only there."""
    if not subject.laid_prefix or subject.tree.exists(USUAL_PREFIX):
        return subject
    union = Union(subject.tree, scratch)
    union.link(USUAL_PREFIX, subject.laid_prefix)
    return replace(subject, tree=union.tree)


def laid(name: str, base: Subject, tree: Tree, layers: Sequence[tuple[Path, str]]) -> Subject:
    """Return the subject of an overlay. `layers` holds (host folder, path in the tree) pairs."""
    subject = Subject(name, tree, environment=base.environment, layers=tuple(layers))
    own = (*rocm_folders(subject), *base.own_folders)
    return replace(subject, own_folders=own, other_folders=base.other_folders)


def rocm_folders(subject: Subject) -> tuple[str, ...]:
    paths = filter(is_rocm_library, subject.contents.binaries)
    return tuple(sorted(set(map(posixpath.dirname, paths))))


def with_loader_cache(sandboxes: Sandboxes, subject: Subject, scratch: Path) -> Subject:
    """Give a subject an ld.so.cache with the overlaid libraries, as installing them would."""
    ldconfig = [*subject.tree.glob("/sbin/ldconfig"), *subject.tree.glob("/usr/*bin/ldconfig")]
    if not (subject.tree.mounts and ldconfig):
        return subject
    sandbox = sandboxes.sandbox(subject.tree).bind(scratch, "/tmp/out", writable=True)
    sandbox.run([ldconfig[0], "-X", "-C", "/tmp/out/ld.so.cache"]).check("The subject's ldconfig")
    cache = subject.tree.resolve("/etc/ld.so.cache")
    if subject.tree.exists(cache):
        mounts = {**subject.tree.mounts, cache: scratch / "ld.so.cache"}
        return replace(subject, tree=Tree(subject.tree.top, mounts))
    (scratch / "top").mkdir()
    union = Union(subject.tree, scratch / "top")
    union.mount(scratch / "ld.so.cache", cache)
    return replace(subject, tree=union.tree)


def extended(
    name: str, root: Tree, extends: Extends, layers: Sequence[Path], folder: Path
) -> Subject:
    """Overlay layers on a distribution's root, with the links and variables that a stack adds.

    `folder` is empty, and must last as long as the subject is used.
    """
    base = Subject(name, root, environment=extends.environment)
    return over(name, base, layers, scratch=folder, links=extends.links)
