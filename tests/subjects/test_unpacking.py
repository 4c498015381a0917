"""Packages give the same files through the locked xz as through Python's lzma."""

import random
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from rocsmith.errors import UsageError
from rocsmith.formats import archives
from rocsmith.formats.tree import differences
from tests.support import deb

NOISE = random.Random(0).randbytes(1 << 19)


@pytest.fixture
def unpack(services, scratch):
    xz = (*services.roots.command("xz-utils", "xz"), "--threads=4")

    def unpack(content, xz=xz):
        folder = Path(tempfile.mkdtemp(dir=scratch))
        (folder / "root").mkdir()
        (folder / "a.deb").write_bytes(content)
        archives.unpack_deb(folder / "a.deb", folder / "root", xz)
        return folder / "root"

    return unpack


@pytest.fixture(scope="module")
def blocks(inputs):
    """A package of several xz blocks."""
    package = next(
        package for package in inputs.lock.packages_of("upstream") if package.name == "libmiopen1"
    )
    return inputs.services.store.verified(package)


def test_a_store_with_no_xz_unpacks_the_same_files_offline(services, unpack, blocks, scratch):
    empty = replace(services, store=replace(services.store, folder=scratch / "store", offline=True))
    (without := scratch / "without").mkdir()
    empty.roots.unpack_deb(blocks, without)
    assert list(differences(without, unpack(blocks.read_bytes()))) == []
    assert list(without.glob("usr/lib/*/libMIOpen.so.*"))


def test_damage_in_a_later_block_is_an_error(unpack, blocks):
    flipped = bytearray(content := blocks.read_bytes())
    flipped[len(content) // 2] ^= 1
    for damaged in (flipped, content[:-100_000]):
        with pytest.raises(UsageError, match="Cannot unpack"):
            unpack(damaged)


@pytest.mark.parametrize("at", [1000, 1 << 18, -40, -20])
def test_damage_is_an_error_even_after_the_last_file(unpack, at):
    content = bytearray(deb("", [("noise", NOISE)]))
    assert (unpack(content) / "noise").read_bytes() == NOISE
    content[at] ^= 1
    for damaged in (content, content[:at]):
        with pytest.raises(UsageError, match=r"Cannot unpack .*a\.deb"):
            unpack(damaged)


def test_the_limits_hold_with_xz(unpack, monkeypatch):
    with pytest.raises(UsageError, match="outside the folder"):
        unpack(deb("", [("../noise", NOISE)]))
    monkeypatch.setattr(archives, "MAX_RATIO", 2)
    monkeypatch.setattr(archives, "FREE_BYTES", 1 << 16)
    with pytest.raises(UsageError, match="expands to over"):
        unpack(deb("", [("noise", NOISE), ("zeros", bytes(1 << 24))]))
