"""Faults of the installation as a whole: pointer files, mixed releases and a bad override."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from debian.deb822 import Deb822

from rocsmith.check.audit.rules import RULES
from rocsmith.findings import Finding, finding
from rocsmith.formats.tree import Tree
from rocsmith.spec.targets import OVERRIDE, Target
from rocsmith.subjects.contents import is_pointer
from rocsmith.subjects.layered import assignments
from rocsmith.subjects.loader import Loaded
from rocsmith.subjects.scope import some
from rocsmith.subjects.subject import Subject

_PROFILES = ("/etc/profile", "/etc/profile.d/*.sh", "/etc/environment.d/*.conf", "/etc/bash.bashrc")


def pointers(subject: Subject, folders: Iterable[str]) -> Iterator[Finding]:
    for folder in folders:
        files = subject.tree.files(folder)
        # DVC keeps its pointer beside the file that it stands for.
        alone = (name for name in files if not name.endswith(".dvc") or name[:-4] not in files)
        if names := [
            name for name in alone if os.access(files[name], os.R_OK) and is_pointer(files[name])
        ]:
            yield finding("git-lfs-pointer", f"In {folder}: {some(names)}.")


def profiles(tree: Tree) -> dict[str, str]:
    """Return the text of each file that sets variables at login, by its path."""
    return {path: tree.text(path) for pattern in _PROFILES for path in tree.glob(pattern)}


def override(subject: Subject) -> Iterator[Finding]:
    places = {path: dict(assignments(text)) for path, text in profiles(subject.tree).items()}
    for place, variables in {"Its environment": subject.environment, **places}.items():
        value = variables.get(OVERRIDE)
        computed = place in places and re.search(r"[$`]", value or "")
        if value is not None and not computed and not re.fullmatch(r"\d+\.\d+\.\d+", value):
            yield finding("gfx-override-invalid", f'{place} sets it to "{value}".')


def served(subject: Subject, targets: Iterable[Target]) -> Iterator[Finding]:
    for name in (target.name for target in targets if target.name in subject.served):
        detail = f"{name} is served by the code of {subject.served[name]}."
        yield finding("served-by-other-code", detail, target=name)


def releases(subject: Subject, libraries: Sequence[Loaded]) -> Iterator[Finding]:
    found: dict[str, list[str]] = {}
    for library in libraries:
        name = posixpath.basename(subject.tree.resolve(library.path))
        for rule in RULES["releases"]:
            if version := re.search(rule["pattern"], name):
                found.setdefault(f"{int(version[1]) + rule['add']}.{version[2]}", []).append(name)
                break
    # A prefix of its own does not use the distribution's ROCm packages.
    if any(re.match(r"/(usr/lib|lib|opt/rocm/)", library.path) for library in libraries):
        for name, text in _packages(subject.tree):
            version = re.match(r"(?:\d+:)?([5-9])\.(\d+)\.", text)
            if version and re.match(RULES["release_packages"], name):
                found.setdefault(f"{version[1]}.{version[2]}", []).append(f"{name} {text}")
    if len(found) > 1:
        parts = (
            f"{release}: {some(dict.fromkeys(names), 2)}"
            for release, names in sorted(found.items())
        )
        yield finding("mixed-rocm-versions", f"{'; '.join(parts)}.")


def _packages(tree: Tree) -> Iterator[tuple[str, str]]:
    """Yield the source name and version of each package that dpkg or pacman has installed."""
    status = tree.text("/var/lib/dpkg/status").splitlines()
    for stanza in Deb822.iter_paragraphs(status, use_apt_pkg=False):
        # AMD's own packages have each component's version, which is not that of the release.
        if stanza.get("Status", "").endswith(" installed") and "Source" in stanza:
            yield stanza["Source"].split()[0], stanza.get("Version", "")
    for entry in tree.names("/var/lib/pacman/local"):
        if named := re.fullmatch(r"(.+)-([^-]+)-[^-]+", entry):
            yield named[1], named[2]
