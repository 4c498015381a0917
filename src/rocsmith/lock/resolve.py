"""Making a lock. The real apt checks the signatures and resolves the dependencies."""

import re
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from difflib import get_close_matches
from email.utils import parsedate_to_datetime
from pathlib import Path
from urllib.parse import unquote

from debian.deb822 import Packages, Release

from rocsmith import progress
from rocsmith.errors import BuildError, MachineError, UsageError, suggest
from rocsmith.lock import holds
from rocsmith.lock.drift import project_files, recipe_requests
from rocsmith.lock.model import File, Index, Lock, Package, Resolved, ResolvedRecipe
from rocsmith.lock.sources import Tarballs, listed_file
from rocsmith.lock.store import Store
from rocsmith.process import Finished
from rocsmith.spec.project import BUNDLED, Project
from rocsmith.spec.stack import Request, Suite
from rocsmith.spec.stack_spec import StackSpec

STATE = "/apt"
"""The path at which apt's sandbox must show the state folder."""
_PACKAGES = "main/binary-amd64/Packages.xz"
_UNAVAILABLE = re.compile(r"(?:Package '|from package '?|Depends: )([a-z0-9][\w.+-]+)")
_DEBIAN_KEYS = "/usr/share/keyrings/debian-archive-keyring.gpg"


class UnresolvedError(UsageError):
    """apt has refused a request. `reasons` is what it printed."""

    def __init__(self, message: str, *, reasons: str = "") -> None:
        super().__init__(message)
        self.reasons = reasons


@dataclass(frozen=True)
class Apt:
    """apt with a private state folder. `run` starts a command in a root that has apt."""

    state: Path
    run: Callable[[Sequence[str]], Finished]

    def __call__(self, suites: Iterable[str], *command: str) -> Finished:
        """Run a command that sees only some suites."""
        suites = sorted(suites)
        view = "_".join(suites)
        # apt builds its cache anew whenever this file has been written.
        if not (sources := self.state / f"view-{view}.list").exists():
            sources.write_text("".join((self.state / f"{s}.list").read_text() for s in suites))
        options = {
            "Dir::Etc::SourceList": f"{STATE}/view-{view}.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::Etc::Preferences": f"{STATE}/preferences",
            "Dir::State": STATE,
            "Dir::State::status": f"{STATE}/status",
            "Dir::Cache": STATE,
            "Dir::Cache::srcpkgcache": "",
            "Dir::Cache::pkgcache": f"view-{view}.bin",
            "APT::Architecture": "amd64",
            "APT::Install-Recommends": "false",
            "APT::Cmd::Pattern-Only": "true",  # Or a misspelt name with a "." is a regex.
            "APT::Get::List-Cleanup": "false",
            "APT::Sandbox::User": "root",
            "Acquire::By-Hash": "no",
            "Acquire::Languages": "none",
        }
        return self.run([command[0], *(f"-o{k}={v}" for k, v in options.items()), *command[1:]])


def resolve(
    project: Project, spec: StackSpec, kept: Mapping[str, Index], store: Store, apt: Apt
) -> Lock:
    """Resolve a stack. Suites in `kept` stay at that index, and the others take today's."""
    suites = spec.stack.suites
    files = project_files(project, spec)
    _prepare(apt)
    held = holds.offer(spec.stack.hold, store, apt.state / "mirror")
    (apt.state / "preferences").write_text("\n".join([*held, _preferences(suites)]))
    indexes = {}
    for name, suite in sorted(suites.items()):
        with progress.step(f"Verify the index of {name}"):
            earlier = kept.get(name)
            release = earlier.release if earlier else latest_release(name, store)
            indexes[name] = _index(release, suite, earlier.moment if earlier else None, store)
            _verify(project, indexes[name], store, apt, fresh=name not in kept)

    packages: dict[str, Package] = {}
    dates = {hold.sha256: hold.date for hold in spec.stack.hold}
    tarballs = Tarballs(store, indexes)

    def keys(found: Iterable[Package]) -> tuple[str, ...]:
        dated = (
            package.model_copy(update={"date": dates.get(package.sha256)}) for package in found
        )
        by_key = {f"{package.label}={package.version}": package for package in dated}
        packages.update(by_key | packages)
        return tuple(sorted(by_key))

    with progress.step(f"Resolve {spec.stack.name}"):
        roots = {
            name: Resolved(request=asked, packages=keys(_packages(f"root {name}", asked, apt)))
            for name, asked in sorted(spec.roots.items())
        }
        recipes = {
            name: ResolvedRecipe(
                request=asked,
                packages=keys([*_packages(f"recipe {name}", asked, apt), *tarballs.find(asked)]),
            )
            for name, asked in recipe_requests(spec).items()
        }
    return Lock(
        stack=spec.stack.name,
        suites=tarballs.indexes,
        files=files,
        hold=spec.stack.hold,
        roots=roots,
        recipes=recipes,
        packages=dict(sorted(packages.items())),
    )


def latest_release(suite: str, store: Store) -> File:
    """Download a suite's InRelease as it is today. Its signature is not checked yet."""
    return store.latest(suite, f"dists/{suite}/InRelease")


def offer(releases: Sequence[File], store: Store, apt: Apt) -> str:
    """Give apt the indexes of some suites, verified, and return the first one's date.

    An expired index is accepted, as nothing is locked from it.
    """
    _prepare(apt)
    (apt.state / "preferences").touch()
    indexes = [_index(release, Suite(accept_expired=True), None, store) for release in releases]
    for index in indexes:
        with progress.step(f"Verify the index of {index.release.suite}"):
            _verify(Project(BUNDLED), index, store, apt, fresh=True)
    return indexes[0].date


def needed_for(suites: Sequence[str], names: list[str], apt: Apt) -> list[Package]:
    """Return the packages that apt would download to install some names or .deb files."""
    # Without this, apt takes from experimental only what is asked for by name and version.
    loose = ["--solver=3.0", "--no-strict-pinning"] if len(suites) > 1 else []
    return _ask("packages", suites, verb="install", names=[*loose, *names], apt=apt)


def package_names(suites: Sequence[str], apt: Apt) -> set[str]:
    return set(apt(suites, "apt-cache", "pkgnames").check("Listing the packages").split())


def _prepare(apt: Apt) -> None:
    for folder in ("lists/partial", "archives/partial"):
        (apt.state / folder).mkdir(parents=True)
    (apt.state / "status").touch()


def _index(release: File, suite: Suite, moment: datetime | None, store: Store) -> Index:
    try:
        signed = store.verified(release, moment).read_bytes()
    except MachineError as error:
        fix = f"{error.fix} If the mirror has moved on, `rocsmith lock --update` takes its index."
        raise MachineError(error.message, fix=fix) from None
    packages, dated = listed_file(release.suite, signed, _PACKAGES), Release(signed).get("Date")
    if not dated:
        raise BuildError(f"{release.path} has no date.")
    date = parsedate_to_datetime(dated).astimezone(UTC)
    return Index(date=f"{date:%FT%TZ}", settings=suite, release=release, packages=packages)


def _verify(project: Project, index: Index, store: Store, apt: Apt, *, fresh: bool) -> None:
    name, suite = index.release.suite, index.settings
    for file in (index.release, index.packages):
        copy = apt.state / "mirror" / name / file.path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(store.verified(file, index.moment), copy)
    keys = _DEBIAN_KEYS
    if suite.keyring:
        copy = apt.state / f"{name}{Path(suite.keyring).suffix}"
        shutil.copyfile(project.path(suite.keyring), copy)
        keys = f"{STATE}/{copy.name}"
    # An index that was valid when it was locked stays good for that lock.
    expiry = "yes" if fresh and not suite.accept_expired else "no"
    options = f"signed-by={keys} check-valid-until={expiry} target=Packages"
    source = f"deb [{options}] copy:{STATE}/mirror/{name} {name} main\n"
    if (apt.state / "mirror" / name / holds.FOLDER).exists():
        # Held packages need no signature, as the stack pins each by its sha256.
        source += f"deb [trusted=yes] copy:{STATE}/mirror/{name} {holds.FOLDER}/\n"
    (apt.state / f"{name}.list").write_text(source)
    done = apt([name], "apt-get", "-q", "update", "--error-on=any")
    if "is expired" in done.output:
        raise BuildError(
            f"The index of {name}, dated {index.date}, has expired.",
            fix='Use a mirror that is current, or set "accept_expired: true" for this suite.',
        )
    done.check(f"Verifying the signature of {name}")


def _preferences(suites: Mapping[str, Suite]) -> str:
    """Return apt's pins for "only_sources". A default release would pull in its glibc too."""
    pins = [
        f"Package: {packages}\nPin: release {name}\nPin-Priority: {priority}\n"
        for name, suite in suites.items()
        if suite.only_sources
        for packages, priority in (
            (" ".join(f"src:{s}" for s in suite.only_sources), 990),
            ("*", -1),
        )
    ]
    return "\n".join(pins)


def _packages(what: str, request: Request, apt: Apt) -> list[Package]:
    found = []
    if wanted := [*request.packages, *(["?essential"] if request.essential else [])]:
        found += _ask(what, request.suites, verb="install", names=wanted, apt=apt)
    alone: dict[tuple[str, ...], list[str]] = {}
    for name, _, suite in (package.partition("/") for package in request.without_depends):
        alone.setdefault((suite,) if suite else request.suites, []).append(name)
    for suites, names in alone.items():
        found += _ask(what, suites, verb="download", names=names, apt=apt)
    return found


def _hidden(suites: Sequence[str], complaint: str, apt: Apt) -> str:
    """Return a line for each package in apt's error that a suite's "only_sources" hides."""
    lines = []
    for name in sorted(set(_UNAVAILABLE.findall(complaint))):
        if "Candidate: (none)" not in apt(suites, "apt-cache", "policy", name).output:
            continue
        for suite in suites:
            shown = apt([suite], "apt-cache", "show", f"{name}/{suite}").output
            if "\nFilename: " in shown:
                source = re.search(r"^Source: (\S+)", shown, re.MULTILINE)
                lacks = f'its "only_sources" lacks {source[1] if source else name}'
                lines.append(f"  {suite} has {name}, but {lacks}.")
    return "\n".join(lines)


def _ask(what: str, suites: Sequence[str], verb: str, names: list[str], apt: Apt) -> list[Package]:
    """Return the packages that `apt-get VERB NAMES` would download. `what` is for errors."""
    done = apt(suites, "apt-get", "-q", "--yes", "--print-uris", verb, *names)
    if done.status != 0 and (hidden := _hidden(suites, done.output, apt)):
        raise UsageError(
            f"Cannot resolve the {what}:\n{hidden}",
            fix='Add each source package to that "only_sources".',
        )
    if unknown := re.search(r"Unable to locate package (\S+)", done.output):
        near = get_close_matches(unknown[1], package_names(suites, apt), n=1)
        missing = f'{" or ".join(suites)} has no package "{unknown[1]}"'
        hint = f" {suggest(unknown[1], near)}" if near else ""
        raise UsageError(f"Cannot resolve the {what}: {missing}.{hint}")
    if done.status != 0:
        raise UnresolvedError(
            f"Cannot resolve the {what}. apt says:\n{done.tail}", reasons=done.tail
        )
    uris = re.findall(rf"^'copy:{STATE}/mirror/([^/]+)/(\S+)' (\S+?)_(\S+)_", done.output, re.M)
    suite_of = {unquote(path): suite for suite, path, _, _ in uris}
    exact = [f"{name}={unquote(version)}" for _, _, name, version in uris]
    shown = apt(suites, "apt-cache", "show", *exact).check(f"Reading the packages of the {what}")
    stanzas = Packages.iter_paragraphs(shown.splitlines(), use_apt_pkg=False)
    return [
        Package(
            name=stanza["Package"],
            version=stanza["Version"],
            source=stanza.source,
            source_version=str(stanza.source_version),
            suite=suite_of[stanza["Filename"]],
            path=stanza["Filename"],
            size=int(stanza["Size"]),
            sha256=stanza["SHA256"],
        )
        for stanza in stanzas
        if stanza.get("Filename") in suite_of
    ]
