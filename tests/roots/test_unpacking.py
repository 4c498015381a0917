"""Packages give the same files through the locked liblzma as through Python's lzma."""

import io
import lzma
import random
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocsmith import process
from rocsmith.errors import UsageError
from rocsmith.formats import archives, xz
from rocsmith.formats.tree import differences
from tests.support import deb

NOISE = random.Random(0).randbytes(1 << 19)
THREADS = Path("/proc/self/task")


@pytest.fixture
def decoders(machine, monkeypatch):
    """Each decoder that has been given a stream."""
    machine.store.fetch(machine.toolbox.root("xz"), machine.toolbox.suites)
    used, real = [], xz.Decoder.open

    def open_(decoder, source):
        used.append(decoder)
        return real(decoder, source)

    monkeypatch.setattr(xz.Decoder, "open", open_)
    return used


@pytest.fixture(scope="module")
def blocks(inputs):
    """A package of several xz blocks."""
    package = next(each for each in inputs.lock.root("upstream") if each.name == "libmiopen1")
    return inputs.machine.download(inputs.lock, package).read_bytes()


def unpack(machine, folder, content):
    (folder / "root").mkdir(parents=True)
    (folder / "a.deb").write_bytes(content)
    machine.unpack_deb(folder / "a.deb", folder / "root")
    return folder / "root"


def test_a_package_of_several_blocks_is_the_same_with_xz_and_without(
    machine, decoders, blocks, scratch
):
    empty = replace(machine, store=replace(machine.store, folder=scratch / "store"))
    without = unpack(empty, scratch / "without", blocks)
    assert (decoders, (scratch / "store").exists()) == ([], False)
    for jobs in (1, 4):
        fast = unpack(replace(machine, jobs=jobs), scratch / str(jobs), blocks)
        assert (decoders.pop().threads, list(differences(without, fast))) == (jobs, [])
    assert list(without.glob("usr/lib/*/libMIOpen.so.*"))


def test_damage_that_a_thread_meets_is_an_error_and_ends_them_all(
    machine, decoders, blocks, scratch
):
    flipped, before = bytearray(blocks), set(THREADS.iterdir())
    flipped[len(blocks) // 2] ^= 1
    for cause, damaged in {"corrupt": flipped, "too early": blocks[:-100_000]}.items():
        with pytest.raises(UsageError, match=cause):
            unpack(replace(machine, jobs=4), scratch / cause, damaged)
    assert [each.threads for each in decoders] == [4, 4]
    time.sleep(0.1)  # The kernel lists a thread for a moment after it has been joined.
    assert set(THREADS.iterdir()) <= before


def test_a_library_that_the_host_cannot_load_is_done_without(machine, decoders, scratch):
    elsewhere = replace(machine, home=scratch / "home")
    content = deb("", [("noise", NOISE)])
    (package,) = (each for each in machine.toolbox.root("xz") if each.name == "liblzma5")
    library = elsewhere.cache("debs") / package.sha256 / "usr/lib/x86_64-linux-gnu/liblzma.so.5"
    library.parent.mkdir(parents=True)
    library.write_bytes(NOISE)
    assert (unpack(elsewhere, scratch / "package", content) / "noise").read_bytes() == NOISE
    assert decoders == []


def test_an_interrupt_ends_the_decoding(machine, decoders, blocks, scratch, monkeypatch):
    monkeypatch.setattr(process, "_interrupted", threading.Event())
    process.interrupt()
    with pytest.raises(KeyboardInterrupt):
        unpack(machine, scratch, blocks)
    assert (len(decoders), list((scratch / "root").iterdir())) == (1, [])


@pytest.mark.parametrize("at", [1000, 1 << 18, -40, -20])
def test_damage_is_an_error_even_after_the_last_file(machine, decoders, tmp_path, at):
    content = bytearray(deb("", [("noise", NOISE)]))
    assert (unpack(machine, tmp_path / "sound", content) / "noise").read_bytes() == NOISE
    content[at] ^= 1
    for name, damaged in {"flipped": content, "cut": content[:at]}.items():
        with pytest.raises(UsageError, match=r"Cannot unpack .*a\.deb"):
            unpack(machine, tmp_path / name, damaged)
    assert decoders


@given(st.integers(0, 400), st.binary(min_size=1, max_size=4), st.booleans())
def test_liblzma_takes_and_refuses_what_python_does(machine, at, piece, cut):
    machine.store.fetch(machine.toolbox.root("xz"), machine.toolbox.suites)
    data = bytearray(lzma.compress(NOISE[:300] * 100, preset=0))
    data[at : None if cut else at + len(piece)] = piece
    expected = found = None
    with suppress(lzma.LZMAError):
        python = lzma.LZMADecompressor(lzma.FORMAT_XZ)
        content = python.decompress(data)
        expected = content if python.eof else None
    with suppress(lzma.LZMAError), machine._xz(2).open(io.BytesIO(data)) as stream:
        found = stream.read()
    assert found == expected


def test_the_limits_hold_with_xz(machine, decoders, tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="outside the folder"):
        unpack(machine, tmp_path / "escape", deb("", [("../noise", NOISE)]))
    monkeypatch.setattr(archives, "MAX_RATIO", 2)
    monkeypatch.setattr(archives, "FREE_BYTES", 0)
    with pytest.raises(UsageError, match="expands to over"):
        unpack(machine, tmp_path / "bomb", deb("", [("noise", NOISE), ("zeros", bytes(1 << 24))]))
    assert len(decoders) == 2
