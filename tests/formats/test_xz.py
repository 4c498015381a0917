import io
import lzma

import pytest
from debian.arfile import ArFile

from rocsmith.formats import xz


@pytest.fixture(scope="module")
def blocks(inputs):
    """Debian's dpkg-deb writes a block for each 24 MiB."""
    package = next(each for each in inputs.lock.root("upstream") if each.name == "libmiopen1")
    members = ArFile(inputs.machine.download(inputs.lock, package)).getmembers()
    return members[-1].read()


def test_several_blocks_give_what_liblzma_gives(blocks):
    assert xz.in_parallel(io.BytesIO(blocks)).read() == lzma.decompress(blocks)


@pytest.mark.parametrize("at", [100, 1 << 20, -2000])
def test_damage_in_a_block_is_an_error(blocks, at):
    damaged = bytearray(blocks)
    damaged[at] ^= 1
    with pytest.raises(lzma.LZMAError):
        xz.in_parallel(io.BytesIO(damaged)).read()


def test_any_other_file_is_left_as_it_was(blocks):
    for other in (b"", blocks[:8], blocks[:-1], blocks * 2, lzma.compress(b"one block")):
        file = io.BytesIO(other)
        assert (xz.in_parallel(file), file.tell()) == (None, 0)
