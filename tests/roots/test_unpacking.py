"""Packages give the same files through the locked xz as through Python's lzma."""

import random
from dataclasses import replace

import pytest

from rocsmith import process
from rocsmith.errors import UsageError
from rocsmith.formats import archives
from rocsmith.formats.tree import differences
from tests.support import deb

NOISE = random.Random(0).randbytes(1 << 19)


@pytest.fixture
def programs(machine, monkeypatch):
    """Each program that has filtered a file."""
    machine.store.fetch(machine.toolbox.root("xz"), machine.toolbox.suites)
    commands, real = [], process.filtered

    def filtered(command, source):
        commands.append(command)
        return real(command, source)

    monkeypatch.setattr(process, "filtered", filtered)
    return commands


def unpack(machine, folder, content):
    (folder / "root").mkdir(parents=True)
    (folder / "a.deb").write_bytes(content)
    machine.unpack_deb(folder / "a.deb", folder / "root")
    return folder / "root"


def test_a_package_of_several_blocks_is_the_same_with_xz_and_without(inputs, programs, scratch):
    machine = inputs.machine
    package = next(each for each in inputs.lock.root("upstream") if each.name == "libmiopen1")
    content = machine.download(inputs.lock, package).read_bytes()
    empty = replace(machine, store=replace(machine.store, folder=scratch / "store"))
    without = unpack(empty, scratch / "without", content)
    assert (programs, (scratch / "store").exists()) == ([], False)
    fast = unpack(machine, scratch / "with", content)
    assert (len(programs), list(differences(without, fast))) == (1, [])
    assert list(fast.glob("usr/lib/*/libMIOpen.so.*"))


@pytest.mark.parametrize("at", [1000, 1 << 18, -40, -20])
def test_damage_is_an_error_even_after_the_last_file(machine, programs, tmp_path, at):
    content = bytearray(deb("", [("noise", NOISE)]))
    assert (unpack(machine, tmp_path / "sound", content) / "noise").read_bytes() == NOISE
    content[at] ^= 1
    for name, damaged in {"flipped": content, "cut": content[:at]}.items():
        with pytest.raises(UsageError, match=r"Cannot unpack .*a\.deb"):
            unpack(machine, tmp_path / name, damaged)
    assert programs


def test_the_limits_hold_with_xz(machine, programs, tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="outside the folder"):
        unpack(machine, tmp_path / "escape", deb("", [("../noise", NOISE)]))
    monkeypatch.setattr(archives, "MAX_RATIO", 2)
    monkeypatch.setattr(archives, "FREE_BYTES", 0)
    with pytest.raises(UsageError, match="expands to over"):
        unpack(machine, tmp_path / "bomb", deb("", [("noise", NOISE), ("zeros", bytes(1 << 24))]))
    assert len(programs) == 2
