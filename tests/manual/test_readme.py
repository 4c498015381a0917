"""Each command of the README's code blocks, run as it is written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.apps.sample_projects import tally
from tests.manual import pages
from tests.programs.test_applications import MAKE_MODEL
from tests.support import TOP, rocsmith

COVERED_ELSEWHERE = re.compile(r"(pip install|\./nox|sudo|docker load|\. \S+/activate)(\s|$)")
ASSIGNMENT = re.compile(r"\w+=\S+")
BLOCKS = [
    commands
    for block in pages.blocks((TOP / "README.md").read_text())
    if block.info in {"sh", "console"}
    and (commands := [c for c in pages.commands_of(block) if not COVERED_ELSEWHERE.match(c.text)])
]


def write_model(file):
    subject = "debian:sid/llama.cpp-tests,libggml0-backend-hip"
    options = ("--gfx", "gfx1100", "--no-launch", "--out", "made")
    made = rocsmith("run", subject, *options, "--", "sh", "-c", MAKE_MODEL, cwd=file.parent)
    assert made.status == 0, made.stderr
    shutil.copy(file.parent / "made/program-output/gfx1100/llama-dense.gguf", file)


def write_report(file):
    file.write_text(
        "  Device 0: AMD Radeon RX 6700 XT, gfx1031 (0x1031), VMM: no, Wave Size: 32\n"
        "ROCm error: invalid device function\n"
    )


INPUTS = {"model.gguf": write_model, "report.txt": write_report}


def implied_status(command):
    if not command.output:
        return 1 if re.search(r"\s#.*\b(finds|fails)\b", command.text) else 0
    verdict = command.output[-1]
    if re.search(r"(?<!\b0 )\bfail", verdict, re.I):
        return 1
    assert "pass" in verdict.lower(), f"The output of `{command.text}` ends with no verdict."
    return 0


def run_block(commands, folder):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assignments = []
    for command in commands:
        if ASSIGNMENT.fullmatch(command.text):
            assignments.append(command.text)
            continue
        assert command.words[0] == "rocsmith", f"`{command.text}` is an unknown command."
        expected = implied_status(command)
        for name in INPUTS.keys() & command.words:
            INPUTS[name](folder / name)
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", "\n".join([*assignments, command.text])],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert done.returncode == expected, f"{command.text}\n{done.stdout}"
        assert "Traceback" not in done.stdout
        if promised := re.search(r"# finds (\w+(?:-\w+)+)$", command.text):
            assert promised[1] in done.stdout


@pytest.mark.matrix
@pytest.mark.parametrize("commands", BLOCKS, ids=lambda commands: " ".join(commands[0].words[:3]))
def test_a_block_runs_as_it_is_written(services, commands, tmp_path):
    is_own_project = any("init --app" in command.text for command in commands)
    run_block(commands, tally(tmp_path / "tally") if is_own_project else tmp_path)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sh\nmake\n```", "unknown command"),
        ("```sh\nv=--version\nrocsmith $v  # fails\n```", "rocsmith, version"),
        ("```console\n$ rocsmith --version\nA table\n```", "no verdict"),
    ],
    ids=["unknown", "status", "verdict"],
)
def test_a_block_that_is_untrue_fails(text, complaint, tmp_path):
    (block,) = pages.blocks(text)
    with pytest.raises(AssertionError, match=complaint):
        run_block(pages.commands_of(block), tmp_path)
