"""Pinning the archives that roots are made from, such as a tarball of ROCm."""

from rocsmith.errors import UsageError
from rocsmith.lock.model import Lock, PinnedArchive
from rocsmith.lock.store import Store
from rocsmith.spec.project import Project
from rocsmith.spec.stack import RootArchive


def with_root_archives(project: Project, lock: Lock, kept: Lock | None, store: Store) -> Lock:
    """Pin the archives of a lock's roots. Only those that `kept` lacks are downloaded."""
    known = {
        (asked.url, asked.sha256): pinned
        for root in (kept.roots.values() if kept else ())
        for asked, pinned in zip(root.request.archives, root.archives, strict=False)
    }

    def pin(asked: RootArchive) -> PinnedArchive:
        if asked.file:
            size = project.path(asked.file).stat().st_size
            return PinnedArchive(size=size, sha256=lock.files[asked.file])
        if (asked.url, asked.sha256) not in known:
            known[asked.url, asked.sha256] = _downloaded(asked, store)
        return known[asked.url, asked.sha256]

    roots = {
        name: root.model_copy(update={"archives": tuple(map(pin, root.request.archives))})
        for name, root in lock.roots.items()
    }
    return lock.model_copy(update={"roots": roots})


def _downloaded(asked: RootArchive, store: Store) -> PinnedArchive:
    if asked.sha256 and store.has(asked.sha256):
        file = store.folder / asked.sha256
    else:
        file = store.obtain(str(asked.url), None)
    if asked.sha256 not in {None, file.name}:
        raise UsageError(
            f"{asked.url} has the sha256 {file.name}, but the stack says {asked.sha256}.",
            fix="If its publisher has replaced the file and you trust the new one, take that hash.",
        )
    return PinnedArchive(size=file.stat().st_size, sha256=file.name)
