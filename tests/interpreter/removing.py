"""Finding the waits that guard a load in a code object, and removing them.

The rule reads llvm-objdump's text, and shares nothing with the interpreter: in code with no branch,
a wait guards a load if it is the first to cover it, and a source operand has the load's register
before the counter's next wait.
"""

import io
import re
import struct
from dataclasses import dataclass
from itertools import takewhile

from elftools.elf.elffile import ELFFile

NOP = 0xBF800000
_LINE = re.compile(r"^\t(\w+) ?(.*?)\s*// ([0-9A-F]+): ([0-9A-F]{8})", re.MULTILINE)
_REGISTER = re.compile(r"\b([vas])(?:(\d+)|\[(\d+):(\d+)\])")
_BRANCH = re.compile(r"s_(c?branch|setpc|swappc|endpgm)")
_ACCESS = re.compile(r"(buffer|global|scratch|flat|ds)_|s_load")
_LOADS = {
    "vm": r"(buffer|global|scratch|flat)_load|(global|flat)_atomic",
    "lgkm": r"ds_(read|load|bpermute)|s_load",
    "load": r"(buffer|global|scratch|flat)_load|global_atomic",
    "ds": r"ds_(load|bpermute)",
    "km": r"s_load",
}
_SMALLEST_COUNTER = 15


@dataclass(frozen=True)
class Line:
    name: str
    operands: str
    offset: int
    """From the kernel's start."""
    word: int

    @property
    def counts(self):
        if self.name == "s_waitcnt":
            return {name: int(n) for name, n in re.findall(r"(vm|lgkm)cnt\((\d+)", self.operands)}
        if self.name == "s_wait_loadcnt_dscnt":
            return {"load": self.word >> 8 & 63, "ds": self.word & 63}
        found = re.fullmatch(r"s_wait_(load|ds|km)cnt", self.name)
        return {found[1]: self.word & 63} if found else {}


@dataclass(frozen=True)
class Guard:
    wait: Line
    load: Line
    counter: str
    later: int
    """How many accesses of any kind lie between them."""

    @property
    def is_scalar(self):
        return self.load.name.startswith("s_")

    def weakened(self, gfx):
        """Return the wait with a count that is too high for the load, or s_nop if it has two."""
        if len(self.wait.counts) > 1:
            return NOP
        shifts = {"vm": 10, "lgkm": 4} if gfx.startswith("gfx11") else {"lgkm": 8}
        shift = shifts.get(self.counter, 0)
        return self.wait.word + (self.later + 1 - self.wait.counts[self.counter] << shift)


def extent(image, kernel):
    """Return a kernel's address, its offset in the image and its size, or None if it is absent."""
    elf = ELFFile(io.BytesIO(image))
    text, symbols = elf.get_section_by_name(".text"), elf.get_section_by_name(".dynsym")
    addresses = {symbol.name: symbol["st_value"] for symbol in symbols.iter_symbols()}
    if kernel not in addresses:
        return None
    start = addresses[kernel]
    others = (addresses[name] for name in addresses if f"{name}.kd" in addresses)
    end = min((own for own in others if own > start), default=text["sh_addr"] + text["sh_size"])
    return start, start - text["sh_addr"] + text["sh_offset"], end - start


def guards(sandbox, image, kernel, folder):
    """Return each wait of a kernel that guards a load."""
    start, _, size = extent(image, kernel)
    (folder / "image.co").write_bytes(image)
    limits = f"--start-address={start}", f"--stop-address={start + size}"
    command = ["llvm-objdump-22", "-d", *limits, "/tmp/image.co"]
    output = sandbox.bind(folder / "image.co", "/tmp/image.co").run(command).check("objdump")
    lines = [
        Line(name, operands, int(address, 16) - start, int(word, 16))
        for name, operands, address, word in _LINE.findall(output)
    ]
    found = (_guard(lines, index) for index, line in enumerate(lines) if line.counts)
    return [guard for guard in found if guard]


def _guard(lines, index):
    wait = lines[index]
    for counter, count in wait.counts.items():
        after = _stretch(lines[index + 1 :], counter)
        read = set().union(*(_registers(line.operands.partition(",")[2]) for line in after))
        accesses = [
            line for line in _stretch(lines[:index][::-1], counter) if _ACCESS.match(line.name)
        ]
        loads = [line for line in accesses if re.match(_LOADS[counter], line.name)]
        for load in loads[count:]:
            later = accesses.index(load)
            if later + 1 < _SMALLEST_COUNTER and _registers(load.operands.split(",")[0]) & read:
                return Guard(wait, load, counter, later)
    return None


def _stretch(lines, counter):
    """Return the lines up to a branch or a wait for the counter."""
    return list(
        takewhile(lambda line: not (_BRANCH.match(line.name) or counter in line.counts), lines)
    )


def _registers(text):
    return {
        (file, number)
        for file, only, first, last in _REGISTER.findall(text)
        for number in range(int(only or first), int(only or last) + 1)
    }


def replaced(content, start, wait, word):
    """Return a file's content with another word for a wait of the kernel at `start`."""
    at = start + wait.offset
    assert content[at : at + 4] == struct.pack("<I", wait.word)
    return content[:at] + struct.pack("<I", word) + content[at + 4 :]
