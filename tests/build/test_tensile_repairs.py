"""The repairs that take parts out of a Tensile index, and add waits to its kernels."""

import struct
from unittest.mock import Mock

import msgpack
import pytest

from rocsmith.build import repairs
from rocsmith.build.tensile_waits import with_waits
from rocsmith.errors import BuildError
from rocsmith.libraries.tensile import read_index
from rocsmith.spec.recipe import Recipe

INDEX = "TensileLibrary_lazy_gfx803.dat"
OWN, FALLBACK = ["Type_SS_gfx803", "Type_DD_gfx803"], ["Type_SS_fallback"]


def rows(libraries):
    listed = [{"predicate": {"type": "TruePred"}, "library": library} for library in libraries]
    return {"type": "Problem", "rows": listed}


def placeholders(parts):
    return rows({"type": "Placeholder", "value": part} for part in parts)


@pytest.fixture
def library(tmp_path):
    """The Tensile folder of a staged target part."""
    (folder := tmp_path / "target/lib/library").mkdir(parents=True)
    index = {"solutions": [], "library": rows([placeholders(OWN), placeholders(FALLBACK)])}
    (folder / INDEX).write_bytes(msgpack.packb(index))
    for part in OWN:
        (folder / f"{part}.dat").touch()
        (folder / f"{part}.co").touch()
    return folder


@pytest.fixture
def repair(tmp_path, library):
    def apply(pattern="lib/library/Type_SS_gfx*", target="gfx803"):
        keys = {"cures": "wrong-result", "why": "x", "loses": "x", "targets": ["gfx803"]}
        about = {"name": "blas", "version": "1", "license": "MIT", "source": {}}
        recipe = Recipe.model_validate(about | {"repairs": [keys | {"omit_tensile": [pattern]}]})
        repairs.apply(None, Mock(), recipe, target, tmp_path)

    return apply


def test_the_index_keeps_only_the_other_parts(repair, library):
    repair()
    assert read_index(library / INDEX).parts == {"Type_DD_gfx803", "Type_SS_fallback"}


def test_the_files_of_a_part_go_with_it(repair, library):
    repair()
    assert {file.name for file in library.glob("Type*")} == {
        "Type_DD_gfx803.dat",
        "Type_DD_gfx803.co",
    }


def test_the_parts_are_recorded_for_the_report(repair, tmp_path):
    repair()
    assert repairs.omitted(tmp_path) == [["Type_SS_gfx803"]]


def test_the_unpacked_package_keeps_its_index(repair, library, tmp_path):
    (unpacked := tmp_path / INDEX).hardlink_to(library / INDEX)
    repair()
    assert read_index(unpacked).parts == {*OWN, *FALLBACK}


def test_another_target_is_left_alone(repair, library):
    repair(target="gfx900")
    assert read_index(library / INDEX).parts == {*OWN, *FALLBACK}


@pytest.mark.parametrize("pattern", ["lib/library/Type_HH_*", "lib/moved/Type_SS_*"])
def test_a_repair_with_nothing_to_take_out_is_an_error(repair, pattern):
    with pytest.raises(BuildError, match="which no Tensile index names"):
        repair(pattern)


def test_a_damaged_index_is_an_error(repair, library):
    (library / INDEX).write_bytes(b"\xc1")
    with pytest.raises(BuildError, match="is not MessagePack"):
        repair()


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


# v23 = 0xf00000, ds_read_b32 a0 from it, a test of the loop's count, s_getpc_b64, and s64 = 0x410.
CLEARING = words(0x7E2E02FF, 0xF00000, 0xDA6C0000, 0x17, 0xBF068005, 0xBF840006, 0xBEBE1C00)
DISTANCE, WAIT = words(0x814084FF, 0x40C), words(0xBF8CC07F)


@pytest.mark.parametrize(
    ("jump", "repaired"),
    [
        (DISTANCE + words(0x803E403E), words(0x803EFF3E, 0x410) + WAIT),
        (DISTANCE + words(0xBF038040, 0xBF850004), DISTANCE + WAIT + words(0xBF820004)),
    ],
    ids=["forward", "in either direction"],
)
def test_the_jump_over_the_main_loop_gets_a_wait(jump, repaired):
    assert with_waits(CLEARING + jump, "a.co") == (CLEARING + repaired, 1)


def test_a_kernel_with_another_jump_is_not_left_unrepaired():
    with pytest.raises(BuildError, match="which has unknown code"):
        with_waits(CLEARING + DISTANCE + WAIT, "a.co")
