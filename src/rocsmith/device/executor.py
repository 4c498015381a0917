"""Answering the CPU executor, which waits at a kernel's first launch for that kernel's library."""

import re
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rocsmith.atomic import replacing
from rocsmith.cache.results import ResultCache
from rocsmith.cancelling import threads
from rocsmith.device.kernels import Kernel
from rocsmith.device.retarget import Retargeted, retarget
from rocsmith.formats.tree import is_regular
from rocsmith.roots.sandboxes import Sandboxes

_REQUEST = re.compile(r"(\d+)-(\d+)\.wanted")
_POLL_SECONDS = 0.01


@contextmanager
def serving(
    cache: ResultCache, sandboxes: Sandboxes, code: Path, answers: Path
) -> Iterator[Mapping[int, Retargeted]]:
    """Answer requests during the block. Yield what became of each kernel, by its key.

    programs.c describes the two folders. An error of this machine is raised after the block.
    """
    made: dict[int, Retargeted] = {}
    failures: list[BaseException] = []
    ended = threading.Event()

    def answer(request: Path, code_object: Path, key: int) -> None:
        made[key] = retarget(cache, sandboxes, Kernel.parse(key, request.read_bytes()), code_object)
        if library := made[key].library:
            with replacing(answers / f"{key}.so") as partial:
                shutil.copyfile(library, partial)

    def serve() -> None:
        while not ended.wait(_POLL_SECONDS):
            for request, code_object, key in _requests(code):
                try:
                    if key not in made and not failures:
                        answer(request, code_object, key)
                except BaseException as error:
                    failures.append(error)
                if not (answers / f"{key}.so").exists():
                    (answers / f"{key}.none").touch()
                request.unlink()

    with threads(1) as pool:
        server = pool.submit(serve)
        try:
            yield made
        finally:
            ended.set()
    server.result()
    if failures:
        raise failures[0]


def _requests(code: Path) -> Iterator[tuple[Path, Path, int]]:
    for request in sorted(code.glob("*.wanted")):
        if named := _REQUEST.fullmatch(request.name):
            code_object = code / f"{named[1]}.co"
            if is_regular(request) and is_regular(code_object):
                yield request, code_object, int(named[2])


def why_no_ir(code: Path, kernel: Kernel) -> str:
    """Say why the executor asked for no library."""
    name = f"\0{kernel.name}.kd\0".encode()
    if any(name in each.read_bytes() for each in filter(is_regular, code.glob("*.co"))):
        return "no captured IR compiles to the machine code that ships"
    return "it has no IR: it is assembly, or was compiled beforehand"
