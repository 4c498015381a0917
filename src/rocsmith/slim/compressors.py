"""Compressing with the locked zstd and pigz, as the output of Python's depends on the host."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith import process
from rocsmith.subjects.roots import Roots

_FILES_AT_ONCE = 32
_OPTIONS = {
    ".zst": ("zstd", "--quiet", "--rm", "-9", "--long=27", "--single-thread"),
    ".zz": ("pigz", "--zlib", "--no-name", "--processes", "4"),
    ".gz": ("pigz", "--no-name", "--processes", "4"),
}


@dataclass(frozen=True)
class Compressors:
    roots: Roots

    def compress(self, files: Sequence[Path], suffix: str) -> list[Path]:
        """Replace each file with one whose name has the suffix .zst, .zz or .gz added."""
        if not files:
            return []
        program, *options = _OPTIONS[suffix]
        command = (*self.roots.command("compressors", program), *options)

        def some(start: int) -> None:
            names = map(str, files[start : start + _FILES_AT_ONCE])
            process.run_tethered([*command, *names], environment={}).check(program)

        self.roots.pool.map(some, range(0, len(files), _FILES_AT_ONCE))
        return [file.with_name(file.name + suffix) for file in files]
