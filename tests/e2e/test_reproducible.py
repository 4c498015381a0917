"""The same release from another machine, as near as namespaces can make one."""

import shutil

import pytest

from rocsmith.spec.project import copy_bundled
from tests.support import rocsmith

ELSEWHERE = (
    *("unshare", "--map-root-user", "--net", "--uts", "sh", "-c"),
    'hostname elsewhere; umask 077; exec unshare --map-user=4321 --map-group=4321 "$@"',
    "sh",
)


@pytest.mark.matrix
def test_an_empty_home_with_an_export_and_no_network_gives_the_same_bytes(scratch):
    options = ("--format", "deb,rpm,arch,oci,source", "--image", "runtime,devel,builder", "--json")
    first = rocsmith("release", *options, "--out", scratch / "first")
    assert first.status == 0
    shutil.rmtree(scratch / "first")
    assert rocsmith("fetch", "--export", scratch / "all.tar").status == 0

    copy_bundled(project := scratch / "another place")
    variables = {
        "ROCSMITH_HOME": scratch / "hôme",
        "HOME": scratch,
        "TZ": "Pacific/Kiritimati",
        "LC_ALL": "C",
    }
    there = {"cwd": project, "env": variables, "before": ELSEWHERE}
    assert rocsmith("fetch", "--import", scratch / "all.tar", **there).status == 0
    second = rocsmith("release", *options, "--jobs", "3", **there)
    assert second.status == 0, second.stderr
    assert not any(build["cached"] for build in second.json["builds"])
    assert second.json["artifacts"] == first.json["artifacts"]
