"""The speed of making, auditing and slimming a root."""

import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import replace

from debian.deb822 import Packages

from benchmarks.measuring import TOP, Figure, medians, python, stack, timed
from rocsmith.check.examining import SubjectRequest
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import lay, remove, share
from rocsmith.lock import model
from rocsmith.services import Services
from rocsmith.subjects.engine import engine
from rocsmith.subjects.names import SubjectName
from tests.stacks import base_root, examiner

_ROCRAND, _IMAGE = "debian:sid/librocrand1-tests", "rocsmith-benchmark"
_INDEX = """
    apt-ftparchive packages . >Packages
    apt-ftparchive -oAPT::FTPArchive::Release::Suite=sid release . >../Release
    mv ../Release .
"""
# The sandbox has one user, so it takes fakeroot to install, inside the new root too.
_MMDEBSTRAP = """
    FAKEROOTDONTTRYCHOWN=1 fakeroot mmdebstrap --mode=root --variant="$1" --include=libmiopen1 \\
        --skip=check/canmount,chroot/mount,output/dev --aptopt='APT::Sandbox::User "root"' \\
        --setup-hook='cp -r --parents /usr/lib/x86_64-linux-gnu/libfakeroot "$1"' \\
        sid /job/root 'deb [trusted=yes] copy:///job/pool ./'
"""


def from_packages() -> Iterator[Figure]:
    """Time a root of libmiopen1 and its Depends. mmdebstrap needs the essential packages too."""
    inputs = stack()
    services, lock = inputs.services, inputs.lock
    offered = {
        package.name: package for root in ("image-devel", "upstream") for package in lock.root(root)
    }
    services.store.fetch(offered.values(), lock.suites)
    services.store.fetch(services.toolbox.root("xz-utils"), services.toolbox.suites)
    tools = base_root(
        services, model.read(TOP / "tests/tools/lockfiles/checkers.lock"), "bootstrap"
    )

    def ours(names: Sequence[str]) -> float:
        keys = tuple(f"{name}={offered[name].version}" for name in names)
        roots = {"own": lock.roots["upstream"].model_copy(update={"packages": keys})}
        with services.cache.scratch() as home:
            empty = replace(services, cache=ResultCache(home))
            return timed(lambda: empty.roots.root(lock.model_copy(update={"roots": roots}), "own"))

    with services.cache.scratch() as job:
        (job / "pool").mkdir()
        for name, package in offered.items():
            share(services.store.path(package), job / f"pool/{name}.deb")
        sandbox = replace(services.sandboxes.sandbox(tools), user=0).bind(
            job, "/job", writable=True
        )
        index = ["sh", "-ec", _INDEX]
        sandbox.run(index, cwd="/job/pool").check("apt-ftparchive")

        def theirs(variant: str) -> float:
            remove(job / "root")
            command = ["sh", "-euc", _MMDEBSTRAP, "sh", variant]
            return timed(lambda: sandbox.run(command).check("mmdebstrap"))

        def installed() -> list[str]:
            status = (job / "root/var/lib/dpkg/status").read_text().splitlines()
            return [
                stanza["Package"] for stanza in Packages.iter_paragraphs(status, use_apt_pkg=False)
            ]

        baseline, own = medians(3, lambda: theirs("essential"), lambda: ours(installed()))
        yield Figure(f"{len(installed())} packages", own, "mmdebstrap", baseline)
        names = [package.name for package in lock.root("upstream")]
        baseline = theirs("extract")
        yield Figure(f"{len(names)} packages", ours(names), "mmdebstrap, only extracting", baseline)


def subject_again() -> Iterator[Figure]:
    """Time opening a subject twice. The cache starts empty, and the store has every download."""
    inputs = stack()
    services, project = inputs.services, inputs.project

    def opening(services: Services, word: str) -> None:
        request = SubjectRequest(
            SubjectName.parse([word]), targets=project.targets.choice("gfx90a")
        )
        with examiner(services, project).opened(request, to_run=True):
            pass

    def figure(word: str) -> Figure:
        with services.cache.scratch() as home:
            empty = replace(services, cache=ResultCache(home))
            first, second = (timed(lambda: opening(empty, word)) for _ in range(2))
        return Figure(f"{word} again", second, "the first time", first)

    opening(services, _ROCRAND)
    yield figure(_ROCRAND)
    root = services.roots.root(inputs.lock, "upstream").top
    with engine("import an image", "leave this benchmark out") as client:
        with subprocess.Popen(["tar", "-c", "-C", root, "."], stdout=subprocess.PIPE) as tar:
            client.api.import_image_from_data(iter(lambda: tar.stdout.read(1 << 20), b""), _IMAGE)
        try:
            yield figure(f"docker:{_IMAGE}")
        finally:
            client.images.remove(_IMAGE)


def audit_of_llama() -> Iterator[Figure]:
    """Time an audit of Debian's llama.cpp root, and then of one with its libraries twice."""
    services = stack().services
    root = services.roots.root(model.read(TOP / "tests/tools/lockfiles/programs.lock"), "llama").top
    hashing = ["find", root, "-type", "f", "-exec", "sha256sum", "{}", "+"]
    baseline = timed(lambda: subprocess.run(hashing, stdout=subprocess.DEVNULL, check=True))
    once, megabytes = python("rocsmith", "audit", root)
    yield Figure("the llama.cpp root", once, "sha256sum", baseline, megabytes=megabytes)
    with services.cache.scratch() as doubled:
        lay(root, doubled)
        lay(root / "usr/lib/x86_64-linux-gnu", doubled, "/opt/copy/lib")
        twice, megabytes = python("rocsmith", "audit", doubled)
    yield Figure("its libraries twice", twice, "once", once, megabytes=megabytes)


def slim_of_llama() -> Iterator[Figure]:
    """Time slimming Debian's llama.cpp root for gfx1100, with no proof."""
    services = stack().services
    root = services.roots.root(model.read(TOP / "tests/tools/lockfiles/programs.lock"), "llama").top
    with services.cache.scratch() as out:
        packing = ["sh", "-c", 'tar -c -C "$0" . | gzip -1 >"$1"', root, out / "root.tgz"]
        baseline = timed(lambda: subprocess.run(packing, check=True))
        seconds, megabytes = python(
            "rocsmith", "slim", root, "--gfx=gfx1100", "--no-proof", "--out", out / "slim"
        )
    yield Figure("the llama.cpp root", seconds, "tar | gzip -1", baseline, megabytes=megabytes)
