"""Whether MIOpen's system databases are there, readable, and made for this build."""

import functools
import os
from collections.abc import Callable, Iterator

from rocsmith.findings import Finding, finding
from rocsmith.formats import code_objects
from rocsmith.formats.tree import Tree
from rocsmith.libraries.miopen import compiler_checks, kdb
from rocsmith.libraries.miopen.installation import Installation
from rocsmith.spec.targets import Target
from rocsmith.subjects.scope import Scope, some

_SCHEMAS = {".kdb": ("kern_db", kdb.COLUMNS), ".db": ("perf_db", ("solver", "config", "params"))}


def check(scope: Scope, miopen: Installation) -> Iterator[Finding]:
    folder = miopen.database_folder
    yield from _unusable(scope.subject.tree, folder)
    compilers = functools.cache(lambda: compiler_checks.versions(miopen))
    for name, path in scope.data_files(folder, *_SCHEMAS).items():
        device = next((d for d in scope.devices if name.startswith(d.name)), None)
        if device is None:
            continue
        ending = name[name.rindex(".") :]
        try:
            if fault := kdb.fault(path, *_SCHEMAS[ending]):
                raise ValueError(fault)
            if ending == ".kdb":
                yield from _kernels(
                    scope,
                    miopen,
                    name=name,
                    database=kdb.read(path),
                    device=device,
                    compilers=compilers,
                )
        except ValueError as error:
            yield finding("system-db-unreadable", f"{name} {error}.", target=device.name)
    for device in (device for device in scope.devices if device.card):
        yield from _missing(scope.subject.tree, folder, device)


def _unusable(tree: Tree, folder: str) -> Iterator[Finding]:
    """Report databases that MIOpen finds by their names, but cannot open."""
    if tree.exists(folder) and not os.access(tree.host(folder), os.R_OK | os.X_OK):
        yield finding("system-db-unreadable", f"This user cannot read the folder {folder}.")
    files = tree.files(folder)
    for name in (
        name for name in tree.names(folder) if name.endswith((*_SCHEMAS, ".txt", ".model"))
    ):
        if name not in files:
            what = "a folder" if tree.exists(f"{folder}/{name}") else "a dangling link"
            yield finding("system-db-unreadable", f"{name} is {what}.")
        elif not os.access(files[name], os.R_OK):
            yield finding("system-db-unreadable", f"This user cannot read {name}.")


def _missing(tree: Tree, folder: str, device: Target) -> Iterator[Finding]:
    """Report cards with no kernel database. A bare target name stands for all of its cards."""
    names = tree.names(folder)
    cards = device.on_every_card() if device.card == device.processor.cards[0] else (device,)
    wanted = [kdb.kernel_db_names(card) for card in cards]
    if absent := [
        exact for exact, general in wanted if exact not in names and general not in names
    ]:
        others = [name for name in names if name.startswith(device.name) and name.endswith(".kdb")]
        has = f" It has {some(others)}, for other cards." if others else ""
        detail = f"{folder} has no {wanted[0][1]}, and no {some(absent, 4)}.{has}"
        yield finding("system-db-missing", detail, target=device.name)


def _kernels(
    scope: Scope,
    miopen: Installation,
    *,
    name: str,
    database: kdb.KernelDb,
    device: Target,
    compilers: Callable[[], set[str]],
) -> Iterator[Finding]:
    def found(code: str, detail: str) -> Finding:
        return finding(code, f"{name} {detail}.", target=device.name)

    if database.stamp and database.stamp != miopen.build_digest:
        yield found("kernel-db-stale", "has the stamp of another libMIOpen")
    made_by = set(filter(None, map(code_objects.compiler_of, database.code_objects)))
    if compilers() and (others := sorted(made_by - compilers())):
        ours = some(sorted(compilers()))
        yield found(
            "kernel-db-stale", f"has kernels from clang {some(others)}, and this MIOpen uses {ours}"
        )
    for code in {
        code_objects.of_elf(kernel, scope.table.by_elf_machine) for kernel in database.code_objects
    }:
        if code and not code.is_for(device):
            yield found("code-object-missing-for-target", f"has kernels for {code}")
        elif code and code.sramecc is not None:
            yield found("target-id-mismatch", f"has kernels for {code}, but serves either sramecc")
