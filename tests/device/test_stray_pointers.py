"""A pointer argument that is in no live allocation."""

import msgpack
import pytest

from rocsmith.device.judges.kernels import KernelJudge
from rocsmith.device.judges.process import Process
from rocsmith.device.observed import Trace
from rocsmith.formats.tree import Tree

POINTER = {".value_kind": "global_buffer", ".offset": 0, ".size": 8}
METADATA = msgpack.packb({".name": "fill", ".args": [POINTER]}).hex()
LAUNCH = {"items": [64, 1, 1], "group": [64, 1, 1], "lds": 0, "arguments": "", "pointees": [0]}


@pytest.mark.parametrize(("is_executed", "severity"), [(False, "error"), (True, "warning")])
def test_it_is_an_error_unless_the_interpreter_would_see_its_use(
    gfx1102, tmp_path, is_executed, severity
):
    trace = Trace("compiled", (gfx1102,))
    judge = KernelJudge(Process(trace, Tree(tmp_path), served={}), locate=None)
    judge.on_kernel({"kernel": 0, "card": 0, "key": 1, "machine_code": 1, "metadata": METADATA})
    judge.on_launch({"kernel": 0, "is_executed": is_executed} | LAUNCH)
    assert trace.faults["memory-access-fault", "fill"].severity == severity
