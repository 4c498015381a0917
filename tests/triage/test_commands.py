"""The commands and log lines that name a workload. They are written for these tests."""

# ruff: noqa: E501
import pytest

LT = "hipblaslt-bench --api_method c -m 8 -n 6 -k 4 --lda 4 --ldb 4 --ldc 8 --ldd 8  --stride_a 0 --alpha 1.000000 --beta 0.000000 --transA T --transB N --batch_count 1 --scaleA 0 --a_type bf16_r --b_type bf16_r --c_type bf16_r --d_type bf16_r --bias_type f32_r  --compute_type f32_r --activation_type none --any_stride -v"
PROBLEM = """{ a_type: "f16_r", b_type: "f16_r", c_type: "f16_r", d_type: "f16_r", compute_type: "f32_r", transA: 'N', transB: 'T', M: 8, N: 6, K: 4, alpha: 1, col_stride_a: 8, col_stride_b: 6, beta: 0, batch_count: 3, strided_batch: true, stride_a: 32, stride_b: 24, stride_c: 48 }"""
SIZES = {"op": "gemm", "m": 8, "n": 6, "k": 4}


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (LT, SIZES | {"dtype": "bf16", "transpose_a": True, "through": ["hipblaslt"]}),
        ("hipblaslt-bench --sizem 8 \\\n  --sizen 6 -k 4", SIZES | {"dtype": "fp16", "compute": "fp32"}),
        ("$ ./rocblas-bench -f gemm -r h -v 1 -m 200 --transposeB t", {"m": 200, "n": 128, "compute": "fp16", "transpose_b": True, "through": ["rocblas"]}),
        ("rocblas-bench -f gemm -r d", {"dtype": "fp64", "compute": "fp64"}),
        ("rocblas-bench -f gemm --batch_count 5", {"dtype": "fp32", "batch": 1}),
        (f"rocBLAS error: No Tensile solution found for {PROBLEM}", SIZES | {"batch": 3, "transpose_b": True}),
        ("rocblas_sgemm,N,N,8,6,4,1,0x7f10,8,0x7f20,4,0,0x7f30,8,atomics_allowed", SIZES | {"dtype": "fp32"}),
        ("rocblas_hgemm_strided_batched,T,N,8,6,4,1,0x1,4,32,0x2,4,24,0,0x3,8,48,2,atomics_allowed", SIZES | {"batch": 2, "compute": "fp16"}),
        ("MIOpenDriver pool -W 2x3x8x9,NHWC -y 2 -x 2", {"input": [2, 3, 8, 9], "channels_last": True}),
        ("MIOpenDriver pool --input 2x3x8x9,216x1x27x3", {"channels_last": True}),
        ("MIOpenDriver pool -n 2 -c 3 -H 8 -W 9", {"input": [2, 3, 8, 9], "channels_last": False}),
        ("MIOpenDriver bnorm -n 2 -b 1 -L NHWC", {"channels_last": True, "passes": ["backward-data"]}),
        ("Try `convfp16 -n 2 -c 4 -m conv -g 1 -F 1 -t 1`.", {"dtype": "fp16", "input": [2, 4, 32, 32]}),
        ('["MIOpenDriver", "conv", "-n", "2", "-m", "conv", "-g", "1", "-F", "1", "-t", "1"]', {"input": [2, 3, 32, 32]}),
    ],
)  # fmt: skip
def test_a_command_is_one_exact_workload(read, text, keys):
    found = read(text)
    (workload,) = (named.model_dump(mode="json") for named in found.workloads)
    assert {key: workload[key] for key in keys} == keys
    assert found.notes == ()


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        (LT.replace("none", "gelu --bias_vector --scaleD"), "activation_type gelu, scaled, bias_vector"),
        (LT.replace("--d_type bf16_r", "--d_type f32_r"), "the type f32_r"),
        (LT.replace("--beta 0.0", "--beta 1.0"), "beta 1"),
        ("rocblas-bench -f gemm -m 8 -n 200 -k 200", "lda 128"),
        ("rocblas-bench -f gemm_batched --batch_count 2", "the arrays of pointers"),
        ("MIOpenDriver conv -n 2 -S 85 -b 1", "solution 85, bias 1"),
        ("MIOpenDriver conv -n 2 --in_layout NHWC", "the layout NCHW"),
        ("MIOpenDriver conv -n 2 --new_flag 3", "new_flag 3"),
        ("MIOpenDriver rnn -m lstm -n 4,2 -k 2", "the shorter sequences, bias 0"),
        ("MIOpenDriver bnorm -n 2 -f 3", "activ_mode 3"),
        ("MIOpenDriver pool -W 2x3x8x9,500x100x10x1 -m avg_in", "mode avg_in, the layout 500"),
    ],
)  # fmt: skip
def test_what_a_replay_leaves_out_is_noted(read, text, lost):
    found = read(text)
    (workload,), (note,) = found.workloads, found.notes
    assert note.startswith(f"Not exact: {workload.name} is replayed without {lost}")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("MIOpenDriver conv -n 4 -c $CHANNELS", "has no value"),
        ("MIOpenDriver conv -H 2 -y 9", "larger than the padded input"),
        ("MIOpenDriver conv -n four", "four"),
        ("MIOpenDriver rnn -m gru -n 2", "no RNN of the kind gru"),
        ("MIOpenDriver softmax -n 2", "no such workload"),
        ("MIOpenDriver pool -W 2x3x4x5x6", "two dimensions only"),
        ("rocblas-bench -f gemv -m 4", "no function gemv"),
        ("rocblas-bench -f gemm -r z", "type f64_c"),
        ("rocblas-bench -f gemm -m $M -n 4", "-m has no value"),
        ("rocblas-bench --yaml problems.yaml", "in a file"),
        ("hipblaslt-bench -m 4 --a_type f8_r", "type f8_r"),
        ("rocblas_gemm_ex,N,N,8,6,4,1,0x1,f32_r", "cut off"),
    ],
)
def test_a_command_that_is_no_workload_is_named_and_not_guessed(read, line, reason):
    found = read(line)
    assert found.workloads == ()
    assert reason in found.notes[0]


def test_prose_is_no_workload(read):
    found = read(
        "Could you run MIOpenDriver conv with the same sizes? MIOpenDriver is in bin.\n"
        "rocblas-bench --version works, and so do zpool -a 1 -b 2 -c 3 and conv -n 1."
    )
    assert found.workloads == ()
    assert found.notes == ()
