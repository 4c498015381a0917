"""Whether MIOpen's system databases are there, readable, and made for this build."""

import functools
import os
from collections.abc import Callable, Iterator

from rocsmith.findings import Finding, finding
from rocsmith.formats import code_objects, elf
from rocsmith.formats.tree import Tree
from rocsmith.libraries.miopen import compiler_checks, kdb
from rocsmith.libraries.miopen.paths import database_folder
from rocsmith.spec.targets import Target
from rocsmith.subjects.scope import Scope, some

_SCHEMAS = {".kdb": ("kern_db", kdb.COLUMNS), ".db": ("perf_db", ("solver", "config", "params"))}


def check(scope: Scope) -> Iterator[Finding]:
    subject = scope.subject
    yield from _unusable(subject.tree, database_folder(subject))
    compilers = functools.cache(lambda: compiler_checks.versions(subject))
    for name, path in scope.data_files(database_folder(subject), *_SCHEMAS).items():
        device = next((d for d in scope.devices if name.startswith(d.name)), None)
        if device is None:
            continue
        ending = name[name.rindex(".") :]
        try:
            if fault := kdb.fault(path, *_SCHEMAS[ending]):
                raise ValueError(fault)
            if ending == ".kdb":
                yield from _kernels(scope, name, kdb.read(path), device, compilers)
        except ValueError as error:
            yield finding("system-db-unreadable", f"{name} {error}.", target=device.name)
    for device in (each for each in scope.devices if each.card):
        yield from _missing(scope, device)


def _unusable(tree: Tree, folder: str) -> Iterator[Finding]:
    """MIOpen finds a database by its name, and then fails to open it."""
    if tree.exists(folder) and not os.access(tree.host(folder), os.R_OK | os.X_OK):
        yield finding("system-db-unreadable", f"This user cannot read the folder {folder}.")
    files = tree.files(folder)
    for name in (
        each for each in tree.names(folder) if each.endswith((*_SCHEMAS, ".txt", ".model"))
    ):
        if name not in files:
            what = "a folder" if tree.exists(f"{folder}/{name}") else "a dangling link"
            yield finding("system-db-unreadable", f"{name} is {what}.")
        elif not os.access(files[name], os.R_OK):
            yield finding("system-db-unreadable", f"This user cannot read {name}.")


def _missing(scope: Scope, device: Target) -> Iterator[Finding]:
    """A bare target name needs a database for every card, and a product name for that card."""
    folder = database_folder(scope.subject)
    names = scope.subject.tree.names(folder)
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
    name: str,
    database: kdb.KernelDb,
    device: Target,
    compilers: Callable[[], set[str]],
) -> Iterator[Finding]:
    def found(code: str, detail: str) -> Finding:
        return finding(code, f"{name} {detail}.", target=device.name)

    miopen = scope.subject.tree.host(scope.subject.miopen.path)
    if database.stamp and database.stamp != elf.build_digest(miopen):
        yield found("kernel-db-stale", "has the stamp of another libMIOpen")
    made_by = set(filter(None, map(code_objects.compiler_of, database.code_objects)))
    if compilers() and (others := sorted(made_by - compilers())):
        ours = some(sorted(compilers()))
        yield found(
            "kernel-db-stale", f"has kernels from clang {some(others)}, and this MIOpen uses {ours}"
        )
    for code in {
        code_objects.of_elf(each, scope.table.by_elf_machine) for each in database.code_objects
    }:
        if code and not code.is_for(device):
            yield found("code-object-missing-for-target", f"has kernels for {code}")
        elif code and code.sramecc is not None:
            yield found("target-id-mismatch", f"has kernels for {code}, but serves either sramecc")
