"""The `source` of a recipe: where its files come from."""

import hashlib
import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from rocsmith.spec.document import Line, Model, Name, Sha256, invalid, matching
from rocsmith.spec.fields import Address, DebianPackage, RelativePath, Version, no_password, or_just

VENDORED = ".vendored"
"""The folder of the sources that has what FetchContent would download. pytest skips it."""
USED = ".vendored-in-use"
"""The file in $DESTDIR that lists the folders of the dependencies that a build has used."""

COMMIT_ID = r"^([0-9a-f]{40}|[0-9a-f]{64})$"
Commit = Annotated[str, matching(COMMIT_ID, 'a whole commit id. A tag or a branch goes in "tag"')]
Tag = Annotated[Line, matching(r"^[^-\s][^\s*?\[]*$", "the name of a tag or a branch")]
GitAddress = Annotated[
    Line,
    matching(r"^[^-\s]\S*$", "an address that git can fetch from"),
    AfterValidator(no_password),
]


class _Unpacked(Model):
    name: Name
    """The folder that it is unpacked as."""
    version: Version | None = None
    """The source's version, if that is not the recipe's."""


class Archive(_Unpacked):
    """A tar or zip file. A single folder at its top is dropped."""

    url: Address | None = None
    file: RelativePath | None = None
    """A file beside the recipe, or a path in the project."""
    sha256: Sha256 | None = None
    """When it is left out, `rocsmith lock` downloads the archive and pins what it gets."""

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if bool(self.url) == bool(self.file):
            raise invalid('an archive has either "url" or "file".')
        return self


class Git(_Unpacked):
    """A commit, with its submodules."""

    url: GitAddress
    commit: Commit | None = None
    tag: Tag | None = None
    """A tag or a branch. `rocsmith lock` pins its commit, which must be `commit` if that is set."""

    @model_validator(mode="after")
    def _has_a_revision(self) -> Self:
        if not (self.commit or self.tag):
            raise invalid('a git source needs "tag" or "commit".')
        return self


class Fetched(Model):
    """What a FetchContent declaration asks for, exactly as CMake sees it."""

    name: Line
    url: Annotated[Line, matching(r"^[^-\s]", "an address or a path"), AfterValidator(no_password)]
    """Its GIT_REPOSITORY, or its first URL."""
    tag: Tag | None = None
    """Its GIT_TAG. With none, the address is that of an archive."""
    hash: Annotated[str, matching(r"^\w+=[0-9a-fA-F]+$", "a hash such as SHA256=1f...")] | None = (
        None
    )
    """Its URL_HASH."""
    file: Annotated[Line, matching(r"^[^/]*[^/.]$", "a file's name")] | None = None
    """The name of the download, if it is not to be unpacked."""

    @property
    def plain_name(self) -> str:
        return re.sub(r"[^a-z0-9_+-]", "_", self.name.lower())

    @property
    def label(self) -> str:
        """A name that changes with the declaration. FetchContent.cmake derives the same."""
        asked = "\n".join([self.url, self.tag or (self.hash or "").lower(), self.file or ""])
        return f"{self.plain_name}-{hashlib.sha256(asked.encode()).hexdigest()[:12]}"


class Patch(Model):
    """Applied by `patch -p1`, with no fuzz."""

    file: RelativePath
    """A file beside the recipe, or a path in the project."""
    folder: RelativePath | None = None
    """Where in the sources. If just one source is unpacked, its folder is the default."""


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


class Source(Model):
    debian: tuple[DebianPackage, ...] = ()
    """Binary packages, unpacked without their dependencies. NAME/SUITE picks the suite."""
    debian_sources: tuple[DebianPackage, ...] = ()
    """Source packages. The upstream tarball of each is unpacked as NAME/."""
    archives: tuple[Archive, ...] = ()
    git: tuple[Git, ...] = ()
    fetched: tuple[Fetched, ...] = ()
    """FetchContent declarations that `rocsmith lock` cannot read. The build says what to write.

    Those are the ones whose address only running CMake would tell, and any in `debian_sources`. If
    `lock` cannot reach a dependency, it says so, and only a build that needs it stops. A changed or
    removed declaration makes the lock out of date, and a new one stops a build that needs it.
    """
    files: tuple[RelativePath, ...] = ()
    """Files of the project, such as kernels/conv2d.hip. They keep their paths, and are locked.

    A folder or a glob is taken as if it were in `tree`.
    """
    tree: Annotated[
        tuple[RelativePath, ...],
        BeforeValidator(_as_list, json_schema_input_type=list[str] | str),
    ] = ()
    """Folders and globs of the working tree, or "." for all of it. They are not locked.

    It takes the files that git tracks or would add, or all of them outside a repository. Untracked
    build folders, venvs and rocsmith's output are left out.
    """
    patches: tuple[Annotated[Patch, or_just("file", Patch)], ...] = ()
    license_files: tuple[RelativePath, ...] = ()
    """Licence texts in the sources, besides those that have a usual name."""

    @property
    def upstreams(self) -> tuple[Archive | Git, ...]:
        return (*self.archives, *self.git)

    @property
    def folders(self) -> list[str]:
        """The names that sources are unpacked as."""
        tarballs = (package.partition("/")[0] for package in self.debian_sources)
        return [*tarballs, *(upstream.name for upstream in self.upstreams)]

    @property
    def main_folder(self) -> str:
        return self.folders[0] if len(self.folders) == 1 and not self.tree else "."

    @property
    def project_files(self) -> list[str]:
        archives = (archive.file for archive in self.archives if archive.file)
        return [*self.files, *archives, *(patch.file for patch in self.patches)]

    @model_validator(mode="after")
    def _folders_differ(self) -> Self:
        for name in self.folders:
            if self.folders.count(name) > 1:
                raise invalid(f'two sources are unpacked as "{name}". Rename one.')
        return self
