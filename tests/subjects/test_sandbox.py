import shutil
import sys
from dataclasses import replace

import pytest

from rocsmith import process
from rocsmith.atomic import made_once
from rocsmith.errors import MachineError
from tests.stacks import base_root
from tests.support import rocsmith


@pytest.fixture(scope="module")
def sandbox(services, inputs):
    return services.sandboxes.sandbox(base_root(services, inputs.lock))


def shell(sandbox, script):
    return sandbox.run(["bash", "-c", script])


def test_a_command_has_no_network_and_nothing_of_the_host(sandbox, server, tmp_path, monkeypatch):
    monkeypatch.setenv("MIOPEN_FIND_MODE", "5")
    assert shell(sandbox, f"echo >/dev/tcp/127.0.0.1/{server.server_port}").status != 0
    assert shell(sandbox, f"test -e {tmp_path}").status != 0
    assert shell(sandbox, 'echo "$MIOPEN_FIND_MODE$(ls -A ~)$(id -u)"').output == "1000\n"
    names = {line.partition("=")[0] for line in sandbox.run(["env"]).output.splitlines()}
    assert names == {"HOME", "LC_ALL", "PATH", "PWD"}


def test_a_command_has_no_input_and_no_other_open_file(sandbox):
    done = shell(sandbox, "cat; ls /proc/$$/fd; readlink /proc/$$/fd/0")
    assert done.output.split() == ["0", "1", "2", "/dev/null"]


def test_a_command_cannot_reach_the_users_terminal(sandbox):
    command = sandbox.bubblewrap, str(sandbox.tree.top)
    script = (
        "from pathlib import Path; from rocsmith.subjects.sandbox import Sandbox, Tree\n"
        f"open('/dev/tty').close(); bubblewrap, top = {command!r}\n"
        "print(Sandbox(bubblewrap, Tree(Path(top))).run(['sh', '-c', ': </dev/tty']).output)"
    )
    on_a_terminal = "import pty, sys; pty.spawn([sys.executable, '-c', sys.argv[1]])"
    done = process.run([sys.executable, "-c", on_a_terminal, script], timeout=60)
    assert "cannot open /dev/tty" in done.output


def test_the_tree_cannot_be_written_to(sandbox):
    for path in ("/new", "/usr/new", "/etc/passwd"):
        assert "Read-only file system" in shell(sandbox, f"echo >>{path}").output
    assert shell(sandbox, "echo >~/new").status == 0


def test_a_command_that_hangs_is_stopped_with_its_children(sandbox):
    done = sandbox.run(["sh", "-c", "echo started; sleep 600 & sleep 600"], timeout=2)
    assert done.status is None
    assert done.output == "started\n"


def test_the_base_root_is_configured(sandbox):
    assert shell(sandbox, "dpkg --audit").output == ""
    assert set(shell(sandbox, "dpkg-query -Wf '${db:Status-Abbrev}'").output.split()) == {"ii"}


def test_the_locked_bubblewrap_is_used_where_the_host_has_none(services, sandbox, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    bare = replace(services.sandboxes)
    assert str(services.cache.home) in bare.bubblewrap[0]
    assert bare.sandbox(sandbox.tree).run(["echo", "ran"]).output == "ran\n"


@pytest.mark.skipif(not shutil.which("unshare"), reason="needs unshare from util-linux")
def test_a_machine_that_denies_namespaces_is_told_what_to_do(sandbox):
    # The limit is set in a namespace of this test's own, and ends with it.
    script = 'echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"'
    ran = rocsmith("doctor", "--offline", before=("unshare", "-Ur", "sh", "-c", script, "sh"))
    assert ran.status == 3
    assert "unprivileged user namespaces" in " ".join(ran.stdout.split())


def test_a_task_that_fails_leaves_no_result_behind(tmp_path):
    def fail(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        made_once(tmp_path / "result", fail)
    done = made_once(tmp_path / "result", lambda folder: (folder / "whole").touch())
    assert [path.name for path in made_once(done, fail).iterdir()] == ["whole"]


def test_a_missing_bind_source_is_named_and_not_blamed_on_namespaces(sandbox, tmp_path):
    with pytest.raises(MachineError, match="gone: No such file") as caught:
        sandbox.bind(tmp_path / "gone", "/tmp/gone").run(["true"])
    assert "namespaces" not in caught.value.fix
