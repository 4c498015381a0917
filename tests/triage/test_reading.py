"""Logs, as people paste them. The lines here are written for these tests."""

# ruff: noqa: E501
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocsmith.formats import pasted
from rocsmith.libraries.workload_files import workloads_in
from rocsmith.triage.reading import triage
from tests.support import rocsmith

FORWARD = "./bin/MIOpenDriver conv -n 2 -c 8 -H 20 -W 30 -k 4 -y 1 -x 3 -F 1"
LOG = f"""\
MIOpen(HIP): Warning [SQLiteBase] Missing system database file: gfx1101_30.kdb Performance may degrade.
warning: xnack 'Off' was requested for a processor that does not support it!
MIOpen(HIP): Command [LogCmdConvolution] {FORWARD}
MIOpen(HIP): Info2 [FindRecord] Looking for key 8-20-30-1x3-4-20-28-2-0x0-1x1-1x1-0-NCHW-FP32-F in file ""
$ MIOpenDriver convfp16 -n 3 -c 5 \\
    -H 9 -W 9 -k 7 \\
    -F 4
MIOpen(HIP): Warning [BuildHip] C:\\Temp\\comgr-1\\a.cpp:3:10: fatal error: 'utility' file not found
1 error generated when compiling for gfx1101.
MIOpenDriver rnn -m lstm -n 5 -b 1 -k 3 -W 6 -H 7 -F 1
"""


def with_every_line(before, after=""):
    return "".join(f"{before}{line}{after}\n" for line in LOG.splitlines())


PASTES = {
    "plain": LOG,
    "crlf": LOG.replace("\n", "\r\n"),
    "cr": LOG.replace("\n", "\r"),
    "utf-16": LOG.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": LOG.encode("utf-16-le"),
    "big-endian with no mark": LOG.encode("utf-16-be"),
    "gzip": gzip.compress(LOG.encode()),
    "colour": LOG.replace("fatal error: ", "\x1b[0;1;31mfatal error: \x1b[0m"),
    "colour, spelt": LOG.replace("fatal error: ", "^[[1;31mfatal error: ^[[0m"),
    "quoted": with_every_line("> > "),
    "timestamps": with_every_line("2026-03-04T05:06:07.1234567Z "),
    "ranks": with_every_line("[rank3]: "),
    "slurm": with_every_line(" 12: "),
    "docker build": with_every_line("#8 1.234 "),
    "cmd": LOG.replace("\\\n", "^\n").replace("./bin/MIOpenDriver", "C:\\a b\\MIOpenDriver.exe"),
    "powershell": LOG.replace("\\\n", "`\n"),
    "wrapped": LOG.replace(" \\\n    ", "\n"),
    "word processor": LOG.replace(" -", "\xa0\u2013").replace("'utility'", "\u2018utility\u2019"),
    "html": LOG.replace("'", "&#39;"),
    "json": json.dumps({"body": LOG}),
}


@pytest.mark.parametrize("paste", PASTES)
def test_every_kind_of_paste_reads_the_same(read, paste):
    found = read(PASTES[paste])
    assert [(seen.code, seen.severity, seen.line) for seen in found.findings] == [
        ("jit-cxx-headers-missing", "error", 8),
        ("system-db-missing", "warning", 1),
        ("harmless-message", "note", 2),
    ]
    assert found.target == "gfx1101"
    assert found.notes == ()
    assert found.advice is None
    first, second, third = found.workloads
    assert first.output == (2, 4, 20, 28)
    assert second.filter == (7, 5, 3, 3)
    assert third.batch == 5
    assert found.running == second
    assert second.passes == ("backward-weights",)
    assert second.dtype == "fp16"


@pytest.mark.parametrize("filler", ["padding\n", "padding "])
@pytest.mark.parametrize("before_the_cut", [0, 150, 330, 420, 520])
def test_nothing_is_lost_where_a_large_log_is_cut(read, filler, before_the_cut):
    count = (pasted._BLOCK - pasted._MARGIN - before_the_cut) // len(filler)
    found, plain = read(filler * count + LOG + filler * 200_000), read(LOG)
    assert found.workloads == plain.workloads
    assert found.running == plain.running
    assert found.findings[0].line == 8 + count * filler.count("\n")


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("OSError: librocblas.so.3: cannot open shared object file: No such file", "library-unresolved"),
        ("Could not load dynamic library 'libMIOpen.so'; dlerror: x: cannot open shared object file", "dlopen-name-missing"),
        ("Could not load dynamic library 'libcudart.so.9'; dlerror: x: cannot open shared object file", None),
        ("Internal error while accessing SQLite database: database is locked", "user-db-unusable"),
        ("Internal error while accessing SQLite database: no such table: perf_db", "system-db-unreadable"),
        ("create_directories: Permission denied [/.config/miopen/]", "user-db-unusable"),
        ("filesystem error: cannot remove: Stale file handle [/n/.config/miopen/a.ufdb.txt]", "user-db-unusable"),
        ("a.s:9:1: error: .amdhsa_reserve_xnack_mask does not match target id", "target-id-mismatch"),
        ("RuntimeError: HIP error: invalid device function", "code-object-missing-for-target"),
        ("bob is not member of \"render\" group, the default DRM access group", "kfd-permission"),
        ("ld.lld: error: undefined symbol: __oclc_ABI_version", "device-libs-version-skew"),
        ("aborting with error : HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION", "memory-access-fault"),
        ("MIOpen(HIP): Warning [IsEnoughWorkspace] Solver <GemmFwdRest>, workspace required: 9", None),
        ("Segmentation fault (core dumped)", None),
    ],
)  # fmt: skip
def test_a_line_gives_its_cause_or_the_advice_to_log_more(read, line, code):
    found = read(line)
    assert [seen.code for seen in found.findings if seen.severity == "error"] == (
        [code] if code else []
    )
    assert (found.advice is None) == (code is not None)


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("Unable to load gfx908_metadata.tn.model", None),
        ("FinishedBuild for gfx900;gfx906;gfx1030 by me.\n  Name:   gfx1031\n", "gfx1031"),
        ("I own a gfx1100 too.\nMIOpen(HIP): Info [x] Raw device name: gfx90c:xnack-", "gfx90c"),
        ("cannot open gfx942130.HIP.fdb.txt", "gfx942"),
        ("My card is an RX 7900 XTX.", "gfx1100"),
        ("on a 7900XTX", "gfx1100"),
        ("an RX 9999, and an Mi325", "gfx942"),
        ("W6800\nVGA: [AMD/ATI] Navi 33 [Radeon RX 7600/7600 XT]", "gfx1102"),
        ("supported types:[gfx900 gfx906] gpu_type=gfx1035", "gfx1035"),
        ("only supports GPUs (gfx90a/gfx942/gfx1100)", None),
    ],
)
def test_the_target_is_the_devices(read, text, target):
    assert read(text).target == target


@pytest.mark.parametrize(
    "listed",
    [
        "rocblas/noble,now 4.2.1.60202-116~24.04 amd64 [installed]\nrocminfo/noble,now {}-3build1 amd64 [installed]\nhipcc/noble 5.0.0-1 amd64",
        "ii  miopen-hip   3.2.0.60202-116~24.04  amd64  x\nii  libamdhip64-5:amd64  {}-3  amd64  y\nrc  rocfft  1.0.1.50000-1  amd64  z",
        "rocblas 6.2.4-1\nlocal/hip-runtime-amd {}-2\nrocksdb 9.1.0-1",
        "rocblas-6.2.1-1.fc41.x86_64\nrocm-comgr-18-10.rocm{}.fc41.x86_64",
        "rocblas.x86_64   6.2.1-1.fc41   @fedora\nrocm-hip.x86_64   {}-1.fc41  @updates",
        "torch          2.5.1+rocm6.2\nnumpy 1.26.4\n[pip3] torchvision==0.17.2+rocm{}",
    ],
    ids=["apt", "dpkg", "pacman", "rpm", "dnf", "pip"],
)  # fmt: skip
def test_mixed_releases_are_flagged_and_one_release_is_not(read, listed):
    mixed, sound = read(listed.format("5.7.1")), read(listed.format("6.2.1"))
    assert [logged.release for logged in mixed.versions] == ["6.2", "5.7"]
    assert [seen.code for seen in mixed.findings] == ["mixed-rocm-versions"]
    assert sound.findings == ()
    assert len(sound.versions) == 2


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "is empty"),
        (bytes(range(256)) * 9, "is binary"),
        (gzip.compress(LOG.encode() * 3000)[:-900], "cut off"),
        (b"$(touch made) `touch made`; MIOpenDriver conv -n 1; touch made", "is not known"),
    ],
    ids=["empty", "binary", "truncated", "commands"],
)
def test_any_file_that_can_be_read_gets_an_answer_and_exit_0(tmp_path, content, said):
    (tmp_path / "log").write_bytes(content)
    ran = rocsmith("triage", "log", cwd=tmp_path)
    assert ran.status == 0
    assert said in ran.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["log"]


def test_a_file_that_cannot_be_read_exits_2(tmp_path):
    ran = rocsmith("triage", tmp_path)
    assert ran.status == 2
    assert "Is a directory" in ran.stderr


def test_a_log_serves_as_a_workload_file(project, tmp_path, read):
    (log := tmp_path / "log.gz").write_bytes(PASTES["gzip"])
    assert project.workloads([str(log)], workloads_in) == read(LOG).workloads


TRACE = """\
miopenStatus_t miopenConvolutionBackwardData(miopenHandle_t){
 dyDesc = {2, 6, 12, 9}, {648, 1, 54, 6}, packed,
 wDesc = {4, 3, 4, 3}, {36, 1, 9, 3}, packed,
 convDesc = conv2d, miopenTranspose, miopenPaddingDefault, {1, 0}, {2, 1}, {1, 1}, 2, {0, 0},
 dxDesc = {2, 4, 6, 7}, {168, 1, 28, 4}, packed,
}
MIOpenDriver pool --input 2x3x4x5,60x20x5x1 -y 2 -x 2
MIOpenDriver bnorm -n 2 --forw 0 -b 1
MIOpenDriver conv -m trans -g 2 -z same -_ 3 -F 3
rocblas-bench -f gemm_strided_batched -r s -m 2 --lda 4 --batch_count 2 --stride_a 9
rocblas_sgemm,N,N,8,6,4,1,0x1,8,0x2,4,0,0x3,8
{ a_type: "f32_r", compute_type: "f32_r", transA: 'N', M: 2, N: 3, K: 4 }
"""
SOUND = (LOG + TRACE).encode()
EDITS = st.tuples(
    st.integers(0, len(SOUND)),
    st.integers(0, 12),
    st.sampled_from([b"", b"0", b"-1", b"9" * 30, b"{", b",", b"x", b"\n", b"\xff"])
    | st.binary(max_size=4),
)


@given(st.lists(EDITS, min_size=5, max_size=40))
def test_no_damage_to_a_log_makes_triage_raise(project, edits):
    data = bytearray(SOUND)
    for at, length, new in edits:
        data[at : at + length] = new
    found = triage(io.BytesIO(data), project.targets)
    assert len({workload.name for workload in found.workloads}) == len(found.workloads)
