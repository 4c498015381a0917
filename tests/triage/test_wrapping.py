"""Commands that a terminal or a mail program has wrapped. They are written for these tests."""

# ruff: noqa: E501
import io
import textwrap

import pytest

from rocsmith.formats.pasted import Pasted
from rocsmith.libraries.mentions import Mentions

COMMANDS = [
    "hipblaslt-bench --batch_count 12 -m 96 -n 1024 -k 320 --stride_d 0 --alpha 1.000000 --transA T --transB N --any_stride --new_option 3 --a_type bf16_r --compute_type f32_r",
    "$ ./rocblas-bench -f gemm_strided_batched_ex --transposeB T --a_type f16_r --compute_type f32_r --batch_count 16 -m 512 -n 384 -k 2048",
    "rocblas-bench --function=gemm --precision=f64_r --sizem=512 --transposeA T -n 40 -k 30 2>&1 | tee log",
    "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver convbfp16 -n 16 -c 128 -H 56 -W 56 -k 256 -y 3 -x 3 --in_layout NHWC --fil_layout NHWC --out_layout NHWC --mode conv -g 1 -S ConvDirectNaiveConvFwd -F 1 -t 1",
    "miopenConvolutionBackwardData: ./bin/MIOpenDriver conv -n 16 -c 32 -H 100 -W 120 -m trans -g 1 -t 1 -k 640",
    "MIOpenDriver.exe rnnfp16 -n 256 -W 30 -H 256 -l 2 -b 1 -k 45 -F 1 -m lstm",
    "MIOpenDriver poolfp16 --input 16x32x28x28,NHWC -y 2 -x 2 -m avg",
]


def workloads_of(text):
    mentions = Mentions()
    for window in Pasted(io.BytesIO(text.encode())).windows():
        mentions.read(window)
    return list(dict.fromkeys(mentions.workloads().values()))


def cut(text, width):
    return [text[at : at + width] for at in range(0, len(text), width)]


WRAPS = {
    "terminal": lambda text, width: "\n".join(cut(text, width)),
    "trimmed": lambda text, width: "\n".join(line.strip() for line in cut(text, width)),
    "quoted": lambda text, width: "\n".join(f"> {line}" for line in cut(text, width)),
    "mail": lambda text, width: textwrap.fill(
        text, width, break_long_words=False, break_on_hyphens=False
    ),
}


@pytest.mark.parametrize("step", [7, pytest.param(1, marks=pytest.mark.matrix)])
@pytest.mark.parametrize("wrap", WRAPS)
@pytest.mark.parametrize("command", COMMANDS, ids=range(len(COMMANDS)))
def test_a_command_is_read_rightly_or_not_at_all_at_any_width(command, wrap, step):
    (right,) = workloads_of(command)
    read = {
        width: workloads_of(f"{WRAPS[wrap](command, width)}\nThen it fails.")
        for width in range(8, len(command), step)
    }
    assert [width for width, found in read.items() if found not in ([right], [])] == []
    assert sum(map(len, read.values())) > 0.7 * len(read)


def test_a_number_that_may_go_on_is_not_guessed(read):
    found = read("rocblas-bench -f gemm -m 64 -k 20\n48\n")
    assert found.workloads == ()
    assert "may go on in the next line" in found.notes[0]


@pytest.mark.parametrize("after", ["1 error generated.", "ls -l", "transA,transB,M", "\n48"])
def test_the_next_line_is_not_taken_into_a_whole_command(after):
    command = "rocblas-bench -f gemm -m 64 -k 20"
    assert workloads_of(f"{command}\n{after}") == workloads_of(command)


def test_commands_on_lines_of_their_own_stay_apart():
    assert workloads_of("\n".join(COMMANDS)) == [workloads_of(text)[0] for text in COMMANDS]
