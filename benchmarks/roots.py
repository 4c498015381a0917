from collections.abc import Iterator
from dataclasses import replace

from benchmarks.measuring import TOP, Figure, stack, timed
from rocsmith.formats.tree import share
from rocsmith.lock import model
from rocsmith.roots.installed import base_root

_MMDEBSTRAP = """
    mmdebstrap --mode=root --skip=check/empty,chroot/mount,output/mknod --variant="$1" \\
        --aptopt='APT::Sandbox::User "root"' --include="$2" sid /job/root \\
        'deb [trusted=yes] copy:///job/pool ./'
"""


def from_packages() -> Iterator[Figure]:
    """libmiopen1 and its Depends. mmdebstrap only extracts them too, which is its fastest."""
    inputs = stack()
    machine, packages = inputs.machine, inputs.lock.root("upstream")
    machine.store.fetch(packages, inputs.lock.suites)
    tools = base_root(machine, model.read(TOP / "tests/tools/lockfiles/checkers.lock"), "bootstrap")
    with machine.scratch() as job, machine.scratch() as home:
        (job / "pool").mkdir()
        for package in packages:
            share(machine.store.path(package), job / f"pool/{package.name}.deb")
        sandbox = replace(machine.sandbox(tools), user=0).bind(job, "/job", writable=True)
        sandbox.run(["sh", "-c", "apt-ftparchive packages . >Packages"], cwd="/job/pool").check(
            "apt"
        )
        command = ["sh", "-euc", _MMDEBSTRAP, "sh", "extract", ",".join(p.name for p in packages)]
        baseline = timed(lambda: sandbox.run(command).check("mmdebstrap"))
        ours = timed(lambda: replace(machine, home=home).root(inputs.lock, "upstream"))
    yield Figure(f"a root of {len(packages)} packages", ours, "mmdebstrap", baseline, 0.5)
