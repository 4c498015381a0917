"""The decoder, on bytes that no compiler wrote."""

import random
import struct
from dataclasses import replace

import pytest

from rocsmith.device.interpreter import syntax
from rocsmith.device.interpreter.decoder import REQUEST
from rocsmith.device.interpreter.families import family_of
from rocsmith.device.interpreter.llvm import disassembling
from rocsmith.device.interpreter.lowering import Lowering

KEEPS_DENORMALS, FLUSHES_AND_ROUNDS = 0x3F0, 0x00F


def descriptor(lanes, register_blocks=63):
    return struct.pack("<44x3IH6x", 63, register_blocks, 0, (lanes == 32) << 10)


@pytest.fixture(scope="module")
def interpreters(services):
    return services.testbeds.interpreters


@pytest.mark.parametrize(
    ("processor", "lanes"),
    [("gfx803", 64), ("gfx950", 64), ("gfx1030", 64), ("gfx1100", 32), ("gfx1201", 64)],
)
def test_any_bytes_get_a_reply(interpreters, processor, lanes):
    family, noise = family_of(processor, sramecc=False), random.Random(processor)
    with disassembling(interpreters.llvm, family) as disassembler:
        for mode in (KEEPS_DENORMALS, FLUSHES_AND_ROUNDS) * 300:
            request = REQUEST.pack(mode, descriptor(lanes), noise.randbytes(64))
            reply = interpreters.decoder(family).reply(request, disassembler)
            assert struct.unpack_from("<I", reply) == (len(reply) - 4,)


@pytest.mark.parametrize(
    ("text", "lacks"),
    [
        ("v_add_f32_e64 v0, -v1, |s2| clamp", ""),
        ("v_add_f32_e64 v0, v1, v2 new_modifier:1", "the modifier new_modifier"),
        ("v_add_f32_e64 v0, v1, v2 mul:2", "an output modifier in this float mode"),
        ("v_add_f32_e32 v0, src_lds_direct, v2", "this kind of operand"),
        ("v_new_f32 v0, v1", "the operation"),
        ("buffer_load_b32 v0, v1, s[0:3], 0 idxen", "the modifier idxen"),
        ("image_load v0, v1, s[0:7] dmask:0x1", "the operation"),
    ],
)
def test_the_lowering_names_what_it_does_not_model(interpreters, text, lacks):
    family = family_of("gfx1100", sramecc=False)
    lowering = Lowering(interpreters.decoder(family).handlers, family, 32, KEEPS_DENORMALS)
    assert lowering.lower(text, bytes(8)).lacks == lacks


@pytest.mark.parametrize(
    ("blocks", "lacks"), [(1, ""), (0, "a register beyond those that the kernel declares")]
)
def test_a_kernel_has_only_the_registers_that_it_declares(interpreters, blocks, lacks):
    family, code = family_of("gfx1100", sramecc=False), struct.pack("<I", 0x7E100280)
    with disassembling(interpreters.llvm, family) as disassembler:
        described = interpreters.decoder(family).describe(
            KEEPS_DENORMALS, descriptor(32, blocks), code, disassembler
        )
    assert described == ("v_mov_b32_e32 v8, 0", lacks)


@pytest.mark.parametrize(
    "spellings",
    [
        "v_addc_u32_e32 v_addc_co_u32_e64 v_add_co_ci_u32_e32",
        "s_andn2_b64 s_and_not1_b64",
        "ds_read2st64_b32 ds_load_2addr_stride64_b32",
        "buffer_load_ubyte_d16_hi buffer_load_d16_hi_u8",
        "global_atomic_smax_x2 global_atomic_max_i64",
    ],
)
def test_every_family_s_spelling_leads_to_one_name(spellings):
    assert len(set(map(syntax.respelt, spellings.split()))) == 1


def test_an_older_llvm_reads_the_v_cmpx_that_tensile_has(interpreters, inputs_64):
    """Debian's ROCm 6.4 has LLVM 21."""
    sandbox = inputs_64.sandbox("test")
    (library, *_) = sandbox.tree.glob("/usr/lib/*/libLLVM.so.21*")
    older = replace(interpreters.llvm, sandbox=sandbox.without_slot(), library=library)
    code = struct.pack("<2I", 0xD0DA0020, 0x00020300)
    for llvm in (interpreters.llvm, older):
        with disassembling(llvm, family_of("gfx906", sramecc=True)) as disassembler:
            assert next(disassembler.listing(code, 64)) == (8, "v_cmpx_eq_u32_e64 s[32:33], v0, v1")
