import pytest

from rocsmith.errors import UsageError
from rocsmith.libraries.workload_files import workloads_in

CONV = "name: mine, op: conv, input: [2, 8, 17, 17]"
LSTM = "name: mine, op: lstm, steps: 2, batch: 2, input_size: 4, hidden: 4"


@pytest.fixture
def parse(project, tmp_path):
    def parse(*workloads):
        lines = "".join(f"  - {{{keys}}}\n" for keys in workloads)
        (tmp_path / "w.yaml").write_text(f"workloads:\n{lines}")
        return project.workloads([str(tmp_path / "w.yaml")], workloads_in)

    return parse


@pytest.mark.parametrize(
    ("keys", "output"),
    [
        ("filter: [4, 8, 3, 3]", (2, 4, 15, 15)),
        ("filter: [4, 8, 3, 3], stride: [2, 1], pad: [1, 0]", (2, 4, 9, 15)),
        ("filter: [4, 2, 3, 3], groups: 4, dilation: [2, 2]", (2, 4, 13, 13)),
        ("filter: [8, 3, 4, 4], transposed: true, stride: [2, 2], groups: 2", (2, 6, 36, 36)),
    ],
)
def test_the_output_shape_is_worked_out(parse, keys, output):
    assert parse(f"{CONV}, {keys}")[0].output == output


@pytest.mark.parametrize(
    ("workload", "message"),
    [
        (f"{CONV}, filter: [4, 3, 3, 3]", "takes 3 channels, but the input has 8"),
        (f"{CONV}, filter: [4, 8, 30, 3]", "larger than the padded input"),
        (f"{CONV}, filter: [4, 8, 3, 3], output: [2, 4, 17, 17]", r"should be \[2, 4, 15, 15\]"),
        (f"{CONV}, filter: [4, 8, 3, 3], pad: [1]", "should have 2 values"),
        (f"{CONV}, filter: [4, 8, 3, 0]", "greater than or equal to 1"),
        (f"{CONV}, filter: [4, 8, 3, 3], dtype: fp61", 'Did you mean "fp16"'),
        (f"{LSTM}, dropout: 0.5", "between layers"),
        (f"{LSTM}, inference: true, passes: [backward-data]", "no backward pass"),
        (f"{LSTM}, layer: 2", 'Did you mean "layers"'),
        ("name: mine, op: lstn", 'Did you mean "lstm"'),
        ("name: mine", 'the key "op" is missing'),
    ],
)
def test_an_impossible_workload_is_refused(parse, workload, message):
    with pytest.raises(UsageError, match=rf"^\S*w\.yaml:2:\d+: .*{message}"):
        parse(workload)


def test_two_workloads_cannot_share_a_name(parse):
    with pytest.raises(UsageError, match=r"w\.yaml:3:.*two workloads"):
        parse(LSTM, LSTM)


def test_names_and_lists_mix_without_repeats(project):
    names = [workload.name for workload in project.workloads(["lstm", "default"])]
    assert names[0] == "lstm"
    assert sorted(names) == sorted(workload.name for workload in project.workloads(["default"]))
    with pytest.raises(UsageError, match='Did you mean "conv-3x3"'):
        project.workloads(["conv3x3"])
