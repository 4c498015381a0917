"""`rocsmith run` under the limits that `ulimit` sets."""

import pytest

from tests.programs import building
from tests.support import rocsmith


@pytest.mark.parametrize("limit", ["-v 3000000", "-f 10000000"])
def test_a_limit_in_the_way_is_the_machines_fault_and_is_named(inputs, installed, limit):
    limited = ("sh", "-c", f'ulimit {limit}; exec "$@"', "sh")
    folder = building.calls(inputs)
    ran = rocsmith("run", installed.tree.top, "--", "./calls", cwd=folder, before=limited)
    assert ran.status == 3, ran.stdout
    assert f"`ulimit {limit[:2]}` limits" in ran.stderr
