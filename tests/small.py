"""Subjects that are made in milliseconds, whose device code has only the right format."""

import sqlite3
import struct
import subprocess
from contextlib import closing

from rocsmith.formats import offload

_HOST = "host-x86_64-unknown-linux-gnu-"


def bundle(*targets):
    names = [f"hipv4-amdgcn-amd-amdhsa--{target}" for target in targets]
    entries = [offload.BundleEntry(4096 * at, 4096, name) for at, name in enumerate(names, 1)]
    table = offload.table_of((offload.BundleEntry(4096, 0, _HOST), *entries))
    return table.ljust(4096, b"\0") + b"".join(name.encode().ljust(4096, b".") for name in names)


def offload_binary(version, *targets):
    """Return the content of .llvm.offloading for some targets. Version 1 takes only one."""
    row = struct.Struct("<QQ" if version == 1 else "<QQ8x")
    rows = 32 + 40 * len(targets)
    texts = rows + row.size * len(targets)
    size = texts + 32 * (len(targets) + 1)
    data = struct.pack("<4sIQQQ", b"\x10\xff\x10\xad", version, size, 32, len(targets))
    data += b"".join(struct.pack("<8xQQ16x", rows + row.size * n, 1) for n in range(len(targets)))
    data += b"".join(row.pack(texts, texts + 32 * (n + 1)) for n in range(len(targets)))
    return data + b"".join(text.encode().ljust(32, b"\0") for text in ("arch", *targets))


def gcc(out, source, *options):
    """Compile and link C with no C library. The result can be read, but not run."""
    out.parent.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-fPIC", "-nostdlib", "-xc", "-", "-xnone", "-Wl,--no-as-needed,-e0"]
    command += [*options, "-o", out]
    subprocess.run(command, input=source, text=True, check=True)
    return out


def library(out, *targets, source="", options=()):
    """Link a library that registers one bundle as hipcc's do."""
    content = ",".join(map(str, bundle(*targets)))
    source += f"""
        __attribute__((section(".hip_fatbin"), aligned(4096)))
        static const char fat[] = {{{content}}};
        __attribute__((section(".hipFatBinSegment"), used, aligned(8)))
        static struct {{ int magic, version; const void *code, *unused; }} wrapper = {{0, 1, fat}};
    """
    return gcc(out, source, "-shared", *options)


def database(table):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE `{table}` (id INTEGER)")
        return connection.serialize()


def plant(top, files):
    """Write files below a folder, and return the folder."""
    for path, content in files.items():
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        (top / path).write_bytes(content)
    return top
