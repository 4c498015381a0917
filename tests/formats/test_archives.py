import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocsmith.errors import RocsmithError, UsageError
from rocsmith.formats.archives import unpack_deb, unpack_tar
from rocsmith.formats.tree import Tree, lay
from tests.support import deb, tar


def unpack(top, members):
    (top / "a.tar").write_bytes(tar(members, "w"))
    (top / "root").mkdir()
    unpack_tar(top / "a.tar", top / "root")
    return top / "root"


def test_a_member_behind_an_absolute_link_stays_inside(tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    root = unpack(tmp_path, [("lib", str(outside)), ("lib/file", b"x")])
    assert not list(outside.iterdir())
    assert Tree(root).host("/lib/file").read_bytes() == b"x"


def test_a_file_replaces_a_link_and_is_not_written_through_it(tmp_path):
    (tmp_path / "mine").write_text("kept")
    root = unpack(tmp_path, [("file", "../mine"), ("file", b"new")])
    assert (tmp_path / "mine").read_text() == "kept"
    assert (root / "file").read_text() == "new"


def test_a_member_that_climbs_out_is_refused(tmp_path):
    with pytest.raises(UsageError, match="outside the folder"):
        unpack(tmp_path, [("a/../../file", b"x")])


def test_a_hard_link_cannot_reach_a_host_file(tmp_path):
    (tmp_path / "mine").write_text("private")
    member = tarfile.TarInfo("copy")
    member.type, member.linkname = tarfile.LNKTYPE, str(tmp_path / "mine")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(member)
    (tmp_path / "root").mkdir()
    with pytest.raises(UsageError, match="not in the archive"):
        unpack_tar(tmp_path / "a.tar", tmp_path / "root")


paths = st.lists(st.sampled_from(["a", "b", "..", ".", ""]), min_size=1, max_size=4).map("/".join)


@given(st.lists(st.tuples(paths.filter(bool), st.one_of(st.just(b"x"), st.none(), paths))))
def test_no_archive_writes_outside_its_folder(members):
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder, "1/2/3/4")
        top.mkdir(parents=True)
        with suppress(RocsmithError):
            unpack(top, members)
        for parent in list(top.parents)[:4]:
            assert len(list(parent.iterdir())) == 1
        assert {path.name for path in top.iterdir()} == {"a.tar", "root"}


@pytest.mark.parametrize("keep", [0, 5, 100, -40])
def test_a_truncated_package_is_named(tmp_path, keep):
    (tmp_path / "a.deb").write_bytes(deb("", [("file", bytes(range(256)) * 999)])[:keep])
    (tmp_path / "root").mkdir()
    with pytest.raises(UsageError, match=r"Cannot unpack .*a\.deb"):
        unpack_deb(tmp_path / "a.deb", tmp_path / "root")


def test_a_layer_follows_the_links_of_the_tree_that_it_joins(tmp_path):
    root = unpack(tmp_path, [("usr/lib", None), ("lib", "/usr/lib")])
    (tmp_path / "layer/lib").mkdir(parents=True)
    (tmp_path / "layer/lib/libx.so").write_text("x")
    lay(tmp_path / "layer", root)
    assert (root / "usr/lib/libx.so").read_text() == "x"
    assert Tree(root).glob("/lib/*.so") == ["/lib/libx.so"]
