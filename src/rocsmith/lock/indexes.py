"""Finding and downloading the index of a suite: its signed Release, and the lists that it names."""

import posixpath
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from debian.deb822 import Release

from rocsmith.compression import DAMAGE, decompressed
from rocsmith.errors import BuildError, MachineError, UsageError, suggest
from rocsmith.lock.model import File, Index
from rocsmith.lock.store import AbsentError, Store
from rocsmith.spec.stack import Suite

_COMPRESSIONS = (".xz", ".gz", ".bz2", ".zst", "")
_UNDATED = datetime.fromtimestamp(0, UTC)


def latest_release(suite: str, store: Store) -> File:
    """Download a Debian suite's InRelease as it is today. Its signature is not checked yet."""
    return store.latest(suite, f"dists/{suite}/InRelease")


def index_of(name: str, suite: Suite, earlier: Index | None, store: Store) -> Index:
    """Return a suite's index: the `earlier` one if that is of the same archive, or else today's."""
    if not suite.url:
        release = earlier.release if earlier else latest_release(name, store)
        return debian_index(release, suite, earlier.moment if earlier else None, store)
    release, signature = (
        (earlier.release, earlier.signature) if earlier else _signed(name, suite, store)
    )
    fields = _fields(release, store)
    if not fields.get("SHA256"):
        raise BuildError(
            f"{release.address} is not the index of an apt archive, or has no SHA256 sums.",
            fix=f'Check the "url" and the "suite" of {name}.',
        )
    known = {file.path for file in earlier.files} if earlier else set()
    lists = [
        _first_served(choices, known, store)
        for component in _components(suite)
        for choices in _package_lists(release, fields, component)
    ]
    return Index(
        date=f"{_date(fields) or _UNDATED:%FT%TZ}",
        settings=suite,
        release=release,
        signature=signature,
        packages=lists[0],
        more_packages=tuple(lists[1:]),
    )


def debian_index(release: File, suite: Suite, moment: datetime | None, store: Store) -> Index:
    try:
        fields = _fields(release, store, moment)
    except MachineError as error:
        fix = f"{error.fix} If the mirror has moved on, `rocsmith lock --update` takes its index."
        raise MachineError(error.message, fix=fix) from None
    packages = _debian_list(release, fields, "main/binary-amd64/Packages.xz")
    if not (date := _date(fields)):
        raise BuildError(f"{release.path} has no date.")
    return Index(date=f"{date:%FT%TZ}", settings=suite, release=release, packages=packages)


def source_lists(index: Index, store: Store) -> list[File]:
    """Return a suite's lists of source packages. An archive other than Debian's may have none."""
    release, fields = index.release, _fields(index.release, store, index.moment)
    if not index.settings.url:
        return [_debian_list(release, fields, "main/source/Sources.xz")]
    names = (
        f"{part}/source/Sources" if part else "Sources" for part in _components(index.settings)
    )
    listed = (_variants(release, fields, name) for name in names)
    return [_first_served(choices, (), store) for choices in listed if choices]


def text_of(file: File, store: Store, moment: datetime | None = None) -> str:
    """Return the content of a list of packages."""
    with store.verified(file, moment).open("rb") as opened:
        try:
            return decompressed(opened).read().decode(errors="replace")
        except (*DAMAGE, OSError) as error:
            raise BuildError(f"Cannot read {file.address or file.path}: {error}.") from None


def _signed(name: str, suite: Suite, store: Store) -> tuple[File, File | None]:
    """Download an archive's InRelease, or else its Release and the signature of that."""
    inside = suite.name_in_archive(name)
    folder = inside if suite.is_flat else f"dists/{inside}"

    def latest(file: str) -> File:
        return store.latest(name, posixpath.normpath(f"{folder}/{file}"), archive=suite.url)

    try:
        return latest("InRelease"), None
    except AbsentError as error:
        try:
            release = latest("Release")
        except AbsentError:
            raise UsageError(
                f'{suite.url} has no suite "{inside}". {error.message}',
                fix=f'Check the "url" and the "suite" of {name}. A login goes into ~/.netrc.',
            ) from None
    try:
        return release, latest("Release.gpg")
    except AbsentError:
        raise BuildError(
            f"The suite {name} is not signed: {suite.url} has neither InRelease nor Release.gpg."
        ) from None


def _components(suite: Suite) -> tuple[str, ...]:
    return ("",) if suite.is_flat else suite.components


def _package_lists(release: File, fields: Release, component: str) -> Iterator[list[File]]:
    """Yield each list of a component's packages, as its compressed variants."""
    name = f"{component}/binary-amd64/Packages" if component else "Packages"
    if not (choices := _variants(release, fields, name)):
        others = (entry["name"].partition("/binary-amd64/") for entry in fields["SHA256"])
        hint = suggest(component, {part for part, found, _ in others if found})
        raise UsageError(f"The index of {release.suite} does not list {name}. {hint}")
    yield choices
    if "No-Support-for-Architecture-all" not in fields and (
        choices := _variants(release, fields, f"{component}/binary-all/Packages")
    ):
        yield choices


def _variants(release: File, fields: Release, name: str) -> list[File]:
    return [file for end in _COMPRESSIONS if (file := _listed(release, fields, name + end))]


def _first_served(choices: list[File], known: Collection[str], store: Store) -> File:
    """Download one variant of a list. A Release may name some that its server does not have."""
    *others, last = [file for file in choices if file.path in known] or choices
    for file in others:
        with suppress(AbsentError):
            store.verified(file)
            return file
    store.verified(last)
    return last


def _debian_list(release: File, fields: Release, name: str) -> File:
    if file := _listed(release, fields, name):
        return file
    raise BuildError(
        f"{release.path} is not a Debian index that lists {name}.",
        fix="Check the suite's name, and that --mirror is a Debian archive.",
    )


def _listed(release: File, fields: Release, name: str) -> File | None:
    """Look up a file's size and hash in a Release."""
    entries = fields.get("SHA256", ())
    for entry in [entries] if hasattr(entries, "keys") else entries:
        if entry.get("name", "").removeprefix("./") == name:
            try:
                return File(
                    suite=release.suite,
                    path=posixpath.join(posixpath.dirname(release.path), name),
                    size=int(entry["size"]),
                    sha256=entry["sha256"].lower(),
                    archive=release.archive,
                )
            except ValueError:
                raise BuildError(f"The index of {release.suite} is damaged at {name}.") from None
    return None


def _fields(release: File, store: Store, moment: datetime | None = None) -> Release:
    return Release(store.verified(release, moment).read_bytes().decode(errors="replace"))


def _date(fields: Release) -> datetime | None:
    try:
        date = parsedate_to_datetime(fields.get("Date", ""))
    except ValueError:
        return None
    return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
