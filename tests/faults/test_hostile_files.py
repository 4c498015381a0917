"""Files that expand without bound, and damaged files for each parser of rocsmith's own."""

import io
import struct
import tarfile
import zipfile
from contextlib import suppress

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from rocsmith.errors import RocsmithError, UsageError
from rocsmith.formats import archives, code_objects, offload
from rocsmith.spec import document
from rocsmith.spec.recipe import Recipe
from tests.support import TOP, deb, tar


def declaring(size, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo("zeros")
    member.size, member.type = size, kind
    return zstandard.compress(member.tobuf(tarfile.GNU_FORMAT) + bytes(1 << 20))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (declaring(1 << 40), "expands to over 256 MiB and 200 times its size"),
        (declaring(1 << 32, tarfile.XHDTYPE), "header of more than 1 MiB"),
        (declaring(1 << 32, tarfile.GNUTYPE_LONGNAME), "header of more than 1 MiB"),
    ],
    ids=["member", "pax header", "long name"],
)
def test_a_tar_bomb_is_refused_before_anything_is_written(tmp_path, content, said):
    (tmp_path / "bomb").write_bytes(content)
    for unpack in (archives.unpack_source, archives.unpack_image_layer):
        with pytest.raises(UsageError, match=said):
            unpack(tmp_path / "bomb", tmp_path / "out")
    assert not list(tmp_path.glob("out/*"))


def test_a_zip_bomb_and_too_many_members_are_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "bomb", "w", zipfile.ZIP_BZIP2) as bomb:
        for name in "abc":
            bomb.writestr(name, bytes(1 << 20))
    archives.unpack_source(tmp_path / "bomb", tmp_path / "within")
    for limit, value, said in (("MAX_MEMBERS", 2, "2 members"), ("FREE_BYTES", 1 << 20, "expands")):
        monkeypatch.setattr(archives, limit, value)
        with pytest.raises(UsageError, match=said):
            archives.unpack_source(tmp_path / "bomb", tmp_path / limit)


@pytest.fixture
def unpack_declaring(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "FREE_BYTES", 1 << 16)

    def unpack(kibibytes, content):
        control = f"Package: a\nInstalled-Size: {kibibytes}\n"
        (tmp_path / "a.deb").write_bytes(deb(control, [("data", content)]))
        archives.unpack_deb(tmp_path / "a.deb", tmp_path / "out")
        return (tmp_path / "out/data").read_bytes()

    return unpack


TABLE = bytes(range(256)) * 4096


def test_a_deb_may_expand_to_its_installed_size(unpack_declaring):
    assert unpack_declaring(1024, TABLE) == TABLE


@pytest.mark.parametrize(
    ("kibibytes", "content"),
    [(100, TABLE), ("many", TABLE), (1 << 30, bytes(1 << 23))],
    ids=["too small", "no number", "beyond belief"],
)
def test_an_installed_size_lets_no_bomb_through(unpack_declaring, kibibytes, content):
    with pytest.raises(UsageError, match="expands to over"):
        unpack_declaring(kibibytes, content)


@pytest.mark.parametrize(
    ("text", "said"),
    [("a: " + "[" * 10**6, "nested more than"), ("#" * (9 << 20), "8 MiB")],
    ids=["deep", "large"],
)
def test_yaml_has_limits(tmp_path, text, said):
    (tmp_path / "file.yaml").write_text(text)
    with pytest.raises(UsageError, match=said):
        document.load(tmp_path / "file.yaml", Recipe)


def a_zip():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/b", b"content" * 9)
    return buffer.getvalue()


def a_bundle():
    name = b"hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-"
    return b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 96, 8, len(name)) + name + bytes(10)


MEMBERS = [("a/", None), ("a/b", b"content"), ("c", "a")]
ZSTD = zstandard.compress(a_bundle())
PARSERS = {
    "tar": (tar(MEMBERS, "w")[:2560], archives.unpack_source),
    "layer": (tar([*MEMBERS, ("a/.wh.b", b"")], "w:gz"), archives.unpack_image_layer),
    "zip": (a_zip(), archives.unpack_source),
    "deb": (deb("Package: a\n", MEMBERS), archives.unpack_deb),
    "bundle": (a_bundle(), lambda path, _: code_objects.in_file(path, {})),
    "compressed bundle": (
        offload.Compression(3, offload.ZSTD).header(len(ZSTD), len(a_bundle()), bytes(8)) + ZSTD,
        lambda path, _: code_objects.in_file(path, {}),
    ),
    "recipe": (
        (TOP / "recipes/miopen/recipe.yaml").read_bytes(),
        lambda path, _: document.load(path, Recipe),
    ),
}
PIECES = st.sampled_from([b"", b"\xff" * 8, b"../", b"&a ", b"*a", b"{", b"\n"]) | st.binary(
    max_size=4
)


@pytest.mark.parametrize("kind", PARSERS)
@given(st.lists(st.tuples(st.floats(0, 1), st.booleans(), PIECES), min_size=1, max_size=4))
def test_damage_gives_an_error_of_our_own_and_stays_in_its_folder(tmp_path_factory, kind, edits):
    (sound, parse), folder = PARSERS[kind], tmp_path_factory.mktemp("fuzz")
    data = bytearray(sound)
    for where, replaces, piece in edits:
        at = int(where * len(data))
        data[at : at + len(piece) if replaces else at if piece else None] = piece
    (folder / "file").write_bytes(data)
    (folder / "out").mkdir()
    with suppress(RocsmithError):
        parse(folder / "file", folder / "out")
    assert sorted(path.name for path in folder.iterdir()) == ["file", "out"]


@given(st.text("gfx0123456789a:+-@., xnacksramecRX", max_size=24))
def test_any_list_of_targets_is_read_or_refused(project, text):
    try:
        targets = project.targets.parse(text)
    except UsageError as error:
        assert error.message.endswith((".", "?"))  # noqa: PT017
    else:
        assert project.targets.parse(",".join(map(str, targets))) == targets
