"""Making staged binaries work from their prefix, with no variable set."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from rocsmith.build.companions import WORK, compile_companion, patch
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError
from rocsmith.formats import elf
from rocsmith.formats.tree import Tree, is_regular, make_folders, walk
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import DEFAULTS, Defaults, Recipe
from rocsmith.spec.targets import OVERRIDE, override_for
from rocsmith.subjects.sandbox import Sandbox

_DEFAULTS_SOURCE = Path(__file__).with_name("defaults.c")


def relocate(tools: Sandbox, part: Path, target: str | None) -> None:
    """Have every binary find the stack's libraries, and a target's own, by $ORIGIN."""
    folders = [*([part / LIBRARIES / target] if target else []), part / LIBRARIES]
    for path in list(walk(part)):
        if is_regular(path) and elf.is_host_binary(path) and elf.dynamic(path).needed:
            steps = (os.path.relpath(folder, path.parent) for folder in folders)
            origin = ":".join("$ORIGIN" if each == "." else f"$ORIGIN/{each}" for each in steps)
            # RPATH, unlike RUNPATH, wins over another ROCm on LD_LIBRARY_PATH.
            patch(tools, path, "--force-rpath", "--set-rpath", origin)


def attach_defaults(
    cache: ResultCache,
    tools: Sandbox,
    recipe: Recipe,
    served: Mapping[str, str],
    build_id: str,
    common: Path,
) -> None:
    """Build the recipe's defaults library, and make its libraries load it. See defaults.c."""
    if recipe.defaults is None:
        return
    soname = f"librocsmith-defaults-{recipe.name}.so"
    getenv = f"rocsmith_{re.sub(r'[^a-z0-9]', '_', recipe.name)}_getenv"
    make_folders(common / LIBRARIES)
    with cache.scratch() as scratch:
        (scratch / "settings.h").write_text("".join(_settings(recipe, served, build_id)))
        (scratch / "renames").write_text(f"getenv {getenv}\n")
        shutil.copyfile(_DEFAULTS_SOURCE, scratch / "defaults.c")
        arguments = ["defaults.c", f"-DGETENV={getenv}", f'-DLIBRARIES="/{LIBRARIES}"']
        compile_companion(tools, scratch, arguments, common / LIBRARIES / soname)
        _list_defaults(recipe, recipe.defaults, served, common / DEFAULTS / f"{recipe.name}.json")
        for library in recipe.defaults.libraries:
            path = Tree(common).host(library)
            if not path.is_file() or not elf.is_host_binary(path):
                raise BuildError(
                    f"The recipe {recipe.name} has no library {library} in its common part.",
                    fix='"defaults.libraries" takes paths below the prefix.',
                )
            patch(tools, path, "--add-needed", soname)
            if (
                served
                or recipe.defaults.environment
                or any(each.environment for each in recipe.repairs)
            ):
                patch(tools, path, "--clear-symbol-version", "getenv")
                patch(tools, path, "--rename-dynamic-symbols", f"{WORK}/renames", work=scratch)


def _list_defaults(
    recipe: Recipe, defaults: Defaults, served: Mapping[str, str], file: Path
) -> None:
    repairs = [each.model_dump(include={"environment", "targets"}) for each in recipe.repairs]
    listed = defaults.model_dump() | {"repairs": [each for each in repairs if each["environment"]]}
    listed["prepend"] = _prepended(recipe, defaults)
    listed |= {"served": served} if served else {}
    make_folders(file.parent)
    file.write_text(json.dumps(listed, indent=1, sort_keys=True) + "\n")
    file.chmod(0o644)


def _prepended(recipe: Recipe, defaults: Defaults) -> dict[str, str]:
    groups = [defaults.prepend, *(each.prepend for each in recipe.repairs)]
    names = dict.fromkeys(name for group in groups for name in group)
    return {name: " ".join(group[name] for group in groups if name in group) for name in names}


def _settings(recipe: Recipe, served: Mapping[str, str], build_id: str) -> Iterator[str]:
    """Yield the rows of the table in defaults.c, in which the first matching row wins."""
    assert recipe.defaults
    groups = [("DEFAULT", r.targets, r.environment) for r in recipe.repairs]
    groups.sort(key=lambda group: not group[1])
    groups += [
        ("DEFAULT", (), recipe.defaults.environment),
        ("PREPEND", (), _prepended(recipe, recipe.defaults)),
    ]
    groups += [("SERVED", (n,), {OVERRIDE: override_for(other)}) for n, other in served.items()]
    for kind, targets, environment in groups:
        for name, value in environment.items():
            for target in targets or ("",):
                texts = (target, name, value.replace("{build}", build_id))
                yield f"{{{kind}, {', '.join(map(_c_string, texts))}}},\n"


def _c_string(text: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '"'
