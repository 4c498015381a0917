"""Choosing the small tests of a suite, in a seeded order."""

import csv
import itertools
import math
import random
import re
import struct
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from debian.arfile import ArFile

from suites.catalogue import Suite

# rocblas_gtest.data has a header, and then one `struct Arguments` for each case. The header is a
# pattern of that structure's size, between two signatures.
_SIGNATURE, _CLOSING_SIGNATURE = b"rocBLAS\0", b"ROCblas\0"
_NAMES = struct.Struct("64s64s64s")  # The function, the case and the category.
_SIZES, _SIZES_AT = struct.Struct("<3q64xq"), 344  # M, N, K and the batch count.
_LONGEST_SIDE, _MOST_BATCHES, _KINDS_OF_A_GEMM = 300, 5, 8
_MOST_ELEMENTS, _LARGEST_PARAMETER = 100_000, 512
# The number of a test's type or value, or the sizes in a name of rocFFT's.
_PARAMETER = re.compile(r"/\d+(?=\.|$)|_len_.*")


def spread(kinds: Mapping[str, Sequence[str]], count: int) -> list[str]:
    """Take seeded tests from each kind in turn, so that a rare kind is taken too."""
    shuffler = random.Random(0)
    shuffled = [shuffler.sample(kinds[kind], len(kinds[kind])) for kind in sorted(kinds)]
    shuffler.shuffle(shuffled)
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*shuffled))
    return list(itertools.islice(filter(None, in_turn), count))


def needed(suite: Suite) -> int:
    return suite.shared + suite.own * len(suite.targets)


def share_of(target: str, suite: Suite, order: Sequence[str]) -> list[str]:
    """Return the tests that every target runs, and then those that only this one does."""
    own = order[suite.shared + suite.targets.index(target) :: len(suite.targets)]
    return list(dict.fromkeys([*suite.always, *order[: suite.shared], *own]))


def gtest_kinds(suite: Suite, listings: Iterable[Path]) -> dict[str, list[str]]:
    """Group "PROGRAM: TEST", given each program's --gtest_list_tests in a file of its name."""
    kinds = defaultdict(list)
    for listing in sorted(listings):
        for name in _listed(listing.read_text(errors="replace")):
            if "DISABLED_" not in name and suite.admits(test := f"{listing.name}: {name}"):
                kinds[_PARAMETER.sub("", test)].append(test)
    return kinds


def _listed(listing: str) -> Iterator[str]:
    group = ""
    for line in listing.splitlines():
        if re.match(r"\S+\.(\s|$)", line):
            group = line.split()[0]
        elif group and re.match(r"  \S", line):
            yield group + line.split()[0]


def rocblas_kinds(package: Path) -> tuple[str, dict[str, list[str]]]:
    """Return the header of a file for `rocblas-test --data`, and its cases by function, in hex."""
    data = ArFile(str(package)).getmember("data.tar.xz")
    with tarfile.open(fileobj=data, mode="r|xz") as archive:
        cases = archive.extractfile(next(file for file in archive if file.name.endswith(".data")))
        assert cases
        header = b""
        while not header.endswith(_CLOSING_SIGNATURE):
            header += cases.read(len(_CLOSING_SIGNATURE))
        size = len(header) - len(_SIGNATURE) - len(_CLOSING_SIGNATURE)
        kinds = defaultdict(list)
        while case := cases.read(size):
            if _is_small_rocblas_case(case):
                kinds[_rocblas_kind(case)].append(case.hex())
    return header.hex(), kinds


def rocblas_sample(package: Path, count: int) -> bytes:
    """Return a file for `rocblas-test --data`, given the .deb that has all the cases."""
    header, kinds = rocblas_kinds(package)
    return bytes.fromhex("".join([header, *spread(kinds, count)]))


def _rocblas_kind(case: bytes) -> str:
    """Return the case's function. A GEMM has the most kernels, so it counts as several kinds."""
    function = _NAMES.unpack_from(case)[0].rstrip(b"\0").decode()
    is_gemm = re.match("gemm(_|$)", function)
    return f"{function} {zlib.crc32(case) % _KINDS_OF_A_GEMM if is_gemm else 0}"


def _is_small_rocblas_case(case: bytes) -> bool:
    function, name, category = _NAMES.unpack_from(case)
    if not category.startswith(b"quick\0") or b"bad_arg" in function + name:
        return False
    *sides, batches = _SIZES.unpack_from(case, _SIZES_AT)
    return bool(min(sides) > 1 and max(sides) <= _LONGEST_SIDE and 0 < batches <= _MOST_BATCHES)


def small_ggml_cases(suite: Suite, table: str) -> list[str]:
    """Return cases for `test-backend-ops -o`, given its `support --output csv`."""
    cases = (
        f"{row['op_name']}({row['op_params']})"
        for row in csv.DictReader(table.splitlines())
        if row["supported"] == "1" and _is_small_ggml_case(row["op_params"])
    )
    return list(dict.fromkeys(filter(suite.admits, cases)))


def ggml_kinds(cases: Iterable[str]) -> dict[str, list[str]]:
    """Group cases by operation. Each type of weights and size of head has kernels of its own."""
    kinds = defaultdict(list)
    for case in cases:
        kinds[re.findall(r"\w+\((?:type_a=\w+|hsk=\d+)?", case)[0]].append(case)
    return kinds


def _is_small_ggml_case(parameters: str) -> bool:
    shapes = (shape.split(",") for shape in re.findall(r"\[([\d,]+)\]", parameters))
    elements = (math.prod(int(length) or 1 for length in shape) for shape in shapes)
    numbers = map(int, re.findall(r"=(\d+)(?=,|$)", parameters))
    return (
        max(elements, default=0) <= _MOST_ELEMENTS and max(numbers, default=0) <= _LARGEST_PARAMETER
    )
