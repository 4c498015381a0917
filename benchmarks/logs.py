"""The speed of triage on large logs."""

import random
from collections.abc import Iterator

from benchmarks.measuring import Figure, python, stack

_LINES = """\
[rank{r}]: MIOpen(HIP): Info2 [FindRecordUnsafe] Looking for key {c}-56-56-3x3-64-56-56-32-1x1-1x1-1x1-0-NCHW-FP16-F in cache for file "/u/gfx1102_16.HIP.ufdb.txt"
2026-01-02T03:04:05.{n}Z MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver convfp16 -n 32 -c {c} -H 56 -W 56 -k 64 -y 3 -x 3 -p 1 -q 1 -u 1 -v 1 -l 1 -j 1 -m conv -g 1 -F 1 -t 1
MIOpen(HIP): miopenStatus_t miopenConvolutionForward(miopenHandle_t, const void *){{
MIOpen(HIP): 	xDesc = {{32, {c}, 56, 56}}, {{1, 1, 1, 1}}, packed,
MIOpen(HIP): 	x = 0x{n:x}
MIOpen(HIP): 	wDesc = {{64, {c}, 3, 3}}, {{1, 1, 1, 1}}, packed,
MIOpen(HIP): 	convDesc = conv2d, miopenConvolution, miopenPaddingDefault, {{1, 1}}, {{1, 1}}, {{1, 1}},
MIOpen(HIP): 	yDesc = {{32, 64, 56, 56}}, {{1, 1, 1, 1}}, packed,
MIOpen(HIP): }}
\x1b[32mstep {n}\x1b[0m loss 0.{n}, torch 2.5 on hip, warning: xnack 'Off' was requested for a processor that does not support it!
"""  # noqa: E501


def large_logs() -> Iterator[Figure]:
    """Time logs in which nearly every line needs a look. Linear time gives a ratio of 10."""
    seeded = random.Random(0)
    values = ({"r": n % 8, "c": 1 + n % 200, "n": seeded.getrandbits(40)} for n in range(10**4))
    block = "".join(_LINES.format(**fields) for fields in values)[: 10**7]
    with stack().services.cache.scratch() as scratch:
        for kind, text in (("lines", block), ("one line", block.replace("\n", " "))):
            runs = []
            for megabytes in (20, 200):
                with (scratch / "log").open("w") as log:
                    for _ in range(0, megabytes * 10**6, len(text)):
                        log.write(text)
                    log.write("Memory access fault by GPU node-1")
                runs.append(python("rocsmith", "triage", scratch / "log", "--json"))
            (small, _), (large, peak) = runs
            yield Figure(f"200 MB in {kind}", large, "20 MB", small, megabytes=peak)
