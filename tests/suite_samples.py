"""Seeded samples of the small cases of rocblas-test and of llama.cpp's test-backend-ops."""

import csv
import itertools
import math
import random
import re
import struct
import tarfile
from collections import defaultdict

from debian.arfile import ArFile

# rocblas_gtest.data has a header, and then one `struct Arguments` for each case. The header is a
# pattern of that structure's size, between two signatures.
_SIGNATURE, _CLOSING_SIGNATURE = b"rocBLAS\0", b"ROCblas\0"
_NAMES = struct.Struct("64s64s64s")  # The function, the case and the category.
_SIZES, _SIZES_AT = struct.Struct("<3q64xq"), 344  # M, N, K and the batch count.
_LONGEST_SIDE, _MOST_BATCHES = 300, 5
_MOST_ELEMENTS, _LARGEST_PARAMETER = 100_000, 512


def spread(groups, count):
    """Take seeded cases from each group in turn, so that a rare kind of case is taken too."""
    shuffler = random.Random(0)
    shuffled = [shuffler.sample(groups[key], len(groups[key])) for key in sorted(groups)]
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*shuffled))
    return list(itertools.islice(filter(None, in_turn), count))


def rocblas_sample(package, count):
    """Return a file for `rocblas-test --data`, given the .deb that has all the cases."""
    with tarfile.open(fileobj=ArFile(package).getmember("data.tar.xz"), mode="r|xz") as archive:
        member = next(member for member in archive if member.name.endswith(".data"))
        cases = archive.extractfile(member)
        header = b""
        while not header.endswith(_CLOSING_SIGNATURE):
            header += cases.read(len(_CLOSING_SIGNATURE))
        size = len(header) - len(_SIGNATURE) - len(_CLOSING_SIGNATURE)
        by_function = defaultdict(list)
        while case := cases.read(size):
            if _is_small_rocblas_case(case):
                by_function[_NAMES.unpack_from(case)[0]].append(case)
    return header + b"".join(spread(by_function, count))


def _is_small_rocblas_case(case):
    function, name, category = _NAMES.unpack_from(case)
    if not category.startswith(b"quick\0") or b"bad_arg" in function + name:
        return False
    *sides, batches = _SIZES.unpack_from(case, _SIZES_AT)
    return min(sides) > 1 and max(sides) <= _LONGEST_SIDE and 0 < batches <= _MOST_BATCHES


def ggml_sample(table, count):
    """Return cases for `test-backend-ops -o`, given the output of its `support --output csv`."""
    by_kind = defaultdict(list)
    for row in csv.DictReader(table.splitlines()):
        operation, parameters = row["op_name"], row["op_params"]
        if row["supported"] == "1" and _is_small_ggml_case(parameters):
            # Each type of weights, and each size of an attention head, has kernels of its own.
            variant = re.match(r"type_a=\w+|hsk=\d+|", parameters)[0]
            by_kind[operation, variant].append(f"{operation}({parameters})")
    return spread({kind: sorted(set(cases)) for kind, cases in by_kind.items()}, count)


def _is_small_ggml_case(parameters):
    shapes = (shape.split(",") for shape in re.findall(r"\[([\d,]+)\]", parameters))
    elements = (math.prod(int(length) or 1 for length in shape) for shape in shapes)
    numbers = map(int, re.findall(r"=(\d+)(?=,|$)", parameters))
    return (
        max(elements, default=0) <= _MOST_ELEMENTS and max(numbers, default=0) <= _LARGEST_PARAMETER
    )
