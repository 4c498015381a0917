"""Making a lock. The real apt checks the signatures and resolves the dependencies."""

import posixpath
import re
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import unquote

from debian.deb822 import Packages
from pydantic import ValidationError

from rocsmith import progress
from rocsmith.errors import BuildError, UsageError, suggest
from rocsmith.hashing import sha256
from rocsmith.lock import holds, keyrings
from rocsmith.lock.drift import project_files, recipe_requests
from rocsmith.lock.indexes import debian_index, index_of, text_of
from rocsmith.lock.model import File, Index, Lock, Package, Resolved, ResolvedRecipe
from rocsmith.lock.sources import Tarballs
from rocsmith.lock.store import Store
from rocsmith.process import Finished
from rocsmith.spec.project import BUNDLED, Project
from rocsmith.spec.stack import Request, Suite
from rocsmith.spec.stack_spec import StackSpec

STATE = "/apt"
"""The path at which apt's sandbox must show the state folder."""
_CENTURY_SECONDS = 100 * 365 * 24 * 3600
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
    held = holds.offer(spec.stack, store, apt.state / "mirror")
    (apt.state / "preferences").write_text("\n".join([*held, _preferences(suites)]))
    indexes = {}
    for name, suite in sorted(suites.items()):
        with progress.step(f"Verify the index of {name}"):
            earlier = kept.get(name)
            if earlier and _place(name, earlier.settings) != _place(name, suite):
                earlier = None
            indexes[name] = index_of(name, suite, earlier, store)
            _verify(project, indexes[name], store, apt, fresh=not earlier)

    packages: dict[str, Package] = {}
    dates = {hold.sha256: hold.date for hold in spec.stack.hold}
    tarballs = Tarballs(store, indexes)

    def keys(found: Iterable[Package]) -> tuple[str, ...]:
        named = set()
        for package in found:
            place = {"date": dates.get(package.sha256), "archive": suites[package.suite].url}
            key = f"{package.label}={package.version}"
            # Two archives may each have a build of their own with one version.
            if packages.get(key, package).sha256 != package.sha256:
                key += f"/{package.suite}"
            packages.setdefault(key, package.model_copy(update=place))
            named.add(key)
        return tuple(sorted(named))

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
    # The roots' archives are pinned later, and the lock is not valid until then.
    return Lock.model_construct(
        stack=spec.stack.name,
        suites=tarballs.indexes,
        files=files,
        hold=spec.stack.hold,
        roots=roots,
        recipes=recipes,
        packages=dict(sorted(packages.items())),
    )


def _place(name: str, suite: Suite) -> tuple[str | None, str]:
    return suite.url, suite.name_in_archive(name)


def offer(releases: Sequence[File], store: Store, apt: Apt) -> str:
    """Give apt the indexes of some suites, verified, and return the first one's date.

    An expired index is accepted, as nothing is locked from it.
    """
    _prepare(apt)
    (apt.state / "preferences").touch()
    indexes = [debian_index(file, Suite(accept_expired=True), None, store) for file in releases]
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


def _verify(project: Project, index: Index, store: Store, apt: Apt, *, fresh: bool) -> None:
    """Have apt check a suite's signature, and then offer it the suite's packages."""
    name, suite = index.release.suite, index.settings
    keys = _DEBIAN_KEYS
    if suite.keyring:
        (apt.state / f"{name}.gpg").write_bytes(keyrings.binary(project, suite.keyring))
        keys = f"{STATE}/{name}.gpg"
    # An index that was valid when it was locked stays good for that lock.
    expiry = "yes" if fresh and not suite.accept_expired else "no"
    options = f"signed-by={keys} check-valid-until={expiry} target=Packages"
    if suite.url:
        _copy((index.release, index.signature), index, store, apt.state / "signed" / name)
        options += f" target-=Packages date-max-future={_CENTURY_SECONDS}"
        inside = suite.name_in_archive(name) + ("" if suite.is_flat else " main")
        signed = f"deb [{options}] copy:{STATE}/signed/{name} {inside}\n"
        _update(f"{name}_signed", signed, index, apt)
        _republish(index, store, apt.state / "mirror" / name)
        source = f"deb [trusted=yes] copy:{STATE}/mirror/{name} ./\n"
    else:
        _copy((index.release, index.packages), index, store, apt.state / "mirror" / name)
        source = f"deb [{options}] copy:{STATE}/mirror/{name} {name} main\n"
    if (apt.state / "mirror" / name / holds.FOLDER).exists():
        # Held packages need no signature, as the stack pins each by its sha256.
        source += f"deb [trusted=yes] copy:{STATE}/mirror/{name} {holds.FOLDER}/\n"
    _update(name, source, index, apt)


def _copy(files: Iterable[File | None], index: Index, store: Store, folder: Path) -> None:
    for file in filter(None, files):
        (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(store.verified(file, index.moment), folder / file.path)


def _update(view: str, source: str, index: Index, apt: Apt) -> None:
    name, suite = index.release.suite, index.settings
    (apt.state / f"{view}.list").write_text(source)
    done = apt([view], "apt-get", "-q", "update", "--error-on=any")
    if "is expired" in done.output:
        place = "an archive" if suite.url else "a mirror"
        raise BuildError(
            f"The index of {name}, dated {index.date}, has expired.",
            fix=f'Use {place} that is current, or set "accept_expired: true" for this suite.',
        )
    if done.status != 0 and suite.url:
        raise BuildError(
            f"Verifying the signature of {name} failed:\n{done.tail}",
            fix=f"Check that {suite.keyring} has the key of {suite.url}.",
        )
    done.check(f"Verifying the signature of {name}")


def _republish(index: Index, store: Store, folder: Path) -> None:
    """Write a verified archive's lists as one, under the stack's name for the suite.

    apt's pins tell suites apart by name, and two archives may both call theirs "stable".
    """
    lists = (text_of(file, store).strip() for file in (index.packages, *index.more_packages))
    data = "".join(f"{text}\n\n" for text in lists).encode()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "Packages").write_bytes(data)
    (folder / "Release").write_text(
        f"Suite: {index.release.suite}\nDate: Thu, 01 Jan 2015 00:00:00 UTC\n"
        f"SHA256:\n {sha256(folder / 'Packages')} {len(data)} Packages\n"
    )


def _preferences(suites: Mapping[str, Suite]) -> str:
    """Return apt's pins. For "only_sources", a default release would pull in its glibc too."""
    pins = []
    for name, suite in suites.items():
        priorities = {"*": suite.priority} if suite.url else {}
        if suite.only_sources:
            priorities = {" ".join(f"src:{source}" for source in suite.only_sources): 990, "*": -1}
        release = f"a={name}" if suite.url else name
        pins += [
            f"Package: {packages}\nPin: release {release}\nPin-Priority: {priority}\n"
            for packages, priority in priorities.items()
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
    return [
        package
        for suite in sorted({suite for suite, *_ in uris})
        for package in _described(what, suite, [uri[1:] for uri in uris if uri[0] == suite], apt)
    ]


def _described(
    what: str, suite: str, files: Sequence[tuple[str, str, str]], apt: Apt
) -> list[Package]:
    """Look up each (path, name, version) in one suite, as another may have the same version."""
    exact = [f"{name}={unquote(version)}" for _, name, version in files]
    shown = apt([suite], "apt-cache", "show", *exact).check(f"Reading the packages of the {what}")
    stanzas = {
        posixpath.normpath(stanza.get("Filename", "")): stanza
        for stanza in Packages.iter_paragraphs(shown.splitlines(), use_apt_pkg=False)
    }
    found = []
    for quoted, name, _ in files:
        path = posixpath.normpath(unquote(quoted))
        try:
            stanza = stanzas[path]
            package = Package(
                name=stanza["Package"],
                version=stanza["Version"],
                source=stanza.source,
                source_version=str(stanza.source_version),
                suite=suite,
                path=path,
                size=stanza.get("Size"),
                sha256=stanza.get("SHA256", "").lower(),
            )
        except KeyError:
            raise BuildError(f"The index of {suite} has no single entry for {name}.") from None
        except ValidationError as error:
            field = error.errors()[0]["loc"][0]
            raise BuildError(f"The index of {suite} has no valid {field} for {name}.") from None
        found.append(package)
    return found
