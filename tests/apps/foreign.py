"""Debian's ROCm as AMD lays theirs out, and a small project to build against it."""

import os
from pathlib import Path

from rocsmith.formats.tree import lay, remove
from rocsmith.lock import model
from rocsmith.lock.stack import LockedStack
from rocsmith.spec.project import BUNDLED

VERSIONED = "opt/rocm-7.2.4"
_MULTIARCH = "lib/x86_64-linux-gnu"
_NOT_NEEDED = ("lib/llvm-22/lib/*.a", "lib/llvm-22/bin/llvm-exegesis", "share/doc", "share/man")
_SOURCES = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.21)
project(votes LANGUAGES HIP)
add_executable(votes votes.hip)
install(TARGETS votes)
enable_testing()
add_test(NAME counts COMMAND votes)
""",
    "votes.hip": """\
#include <hip/hip_runtime.h>
#ifndef FROM_THE_BASE
#error These are not the headers of the base.
#endif
__global__ void count(int below, int *total) {
  unsigned long long votes = __ballot(threadIdx.x < below);
  if (threadIdx.x % warpSize == 0) atomicAdd(total, __popcll(votes));
}
int main() {
  int *total, found = -1;
  if (hipMalloc(&total, 4) || hipMemset(total, 0, 4)) return 2;
  count<<<1, 128>>>(100, total);
  return hipMemcpy(&found, total, 4, hipMemcpyDeviceToHost) || found != FROM_THE_BASE;
}
""",
    "recipes/stacks/votes.yaml": "name: votes\nbased_on: hip-7.2\nrelease: {apps: [votes]}\n",
    "recipes/votes/recipe.yaml": """\
name: votes
version: "1.0"
license: MIT
source: {tree: .}
requires: [hip]
build: {cmake: {}}
""",
}


def write_project(folder):
    for name, text in _SOURCES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    lock = model.read(BUNDLED / model.lock_name("hip-7.2")).model_copy(update={"stack": "votes"})
    (folder / "lockfiles").mkdir()
    (folder / model.lock_name("votes")).write_text(lock.text())
    return folder


def packages(project):
    """Return the packages of the root for apps: those of ROCm, and the others."""
    stack = LockedStack.of(project, "hip-7.2")
    names = {name.partition("/")[0] for name in stack.spec.roots["apps"].without_depends}
    every = stack.lock.packages_of("apps")
    return [p for p in every if p.name in names], [p for p in every if p.name not in names]


def make_prefix(services, project, prefix):
    """Fill a folder with a ROCm whose hip_runtime.h defines FROM_THE_BASE.

    Its other files are shared with the cache, so they may be replaced but not written to.
    """
    for layer in services.roots.unpacked(packages(project)[0]):
        lay(layer / "usr", prefix)
    for path in [path for pattern in _NOT_NEEDED for path in prefix.glob(pattern)]:
        remove(path)
    (prefix / "llvm").symlink_to("lib/llvm-22")
    for library in (prefix / _MULTIARCH).glob("*.so*"):
        (prefix / "lib" / library.name).symlink_to(f"x86_64-linux-gnu/{library.name}")
    text = header(prefix).read_text()
    header(prefix).unlink()
    header(prefix).write_text(f"{text}#define FROM_THE_BASE 100\n")
    return prefix


def header(prefix):
    return prefix / "include/hip/hip_runtime.h"


def make_root(services, project, root):
    """Make a root that has that ROCm, with /opt/rocm as a link through /etc/alternatives."""
    lay(services.roots.tree(packages(project)[1]).top, root)
    make_prefix(services, project, root / VERSIONED)
    (root / "etc/alternatives").mkdir(exist_ok=True)
    (root / "etc/alternatives/rocm").symlink_to(f"/{VERSIONED}")
    (root / "opt/rocm").symlink_to("/etc/alternatives/rocm")
    return root


def rewrite_unseen(file: Path, old, new):
    """Edit a file, and leave its size, its inode and its time of modification as they were."""
    before = file.stat()
    file.write_text(file.read_text().replace(old, new))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
