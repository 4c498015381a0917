"""Building a recipe's default settings into its libraries. defaults.c is the run-time half."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from rocsmith.build.companions import WORK, compile_companion, patch
from rocsmith.build.inputs import RecipeInputs
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError
from rocsmith.formats import elf
from rocsmith.formats.tree import Tree, make_folders
from rocsmith.hashing import digest
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import DEFAULTS, INSTALLED_TARGETS, Defaults, Recipe
from rocsmith.spec.targets import OVERRIDE, override_for
from rocsmith.subjects.sandbox import Sandbox

_SOURCES = ("defaults.c", "gpus.c", "gpus.h")


class _Setting(NamedTuple):
    """A row of the table in defaults.c."""

    kind: str
    target: str
    name: str
    value: str


def attach_defaults(
    cache: ResultCache,
    tools: Sandbox,
    inputs: RecipeInputs,
    *,
    content: str,
    common: Path,
) -> None:
    """Build the recipe's defaults library, and make its libraries load it.

    `content` is a digest of the recipe's staged files and of those that it requires. Together with
    the settings it gives {build}, so users get a new kernel cache when MIOpen or its compiler
    changes, and at no other time.
    """
    recipe, served, defaults = inputs.recipe, inputs.served, inputs.recipe.defaults
    assert defaults
    settings = list(_settings(inputs, defaults))
    soname = f"librocsmith-defaults-{recipe.name}.so"
    getenv = f"rocsmith_{re.sub(r'[^a-z0-9]', '_', recipe.name)}_getenv"
    make_folders(common / LIBRARIES)
    with cache.scratch() as scratch:
        build_id = digest(content, settings)
        (scratch / "settings.h").write_text("".join(_c_row(row, build_id) for row in settings))
        (scratch / "renames").write_text(f"getenv {getenv}\n")
        for name in _SOURCES:
            shutil.copyfile(Path(__file__).with_name(name), scratch / name)
        arguments = ["defaults.c", "gpus.c", f"-DGETENV={getenv}", f'-DLIBRARIES="/{LIBRARIES}"']
        compile_companion(tools, scratch, arguments, common / LIBRARIES / soname)
        _list_defaults(recipe, defaults, served, common / DEFAULTS / f"{recipe.name}.json")
        for library in defaults.libraries:
            path = Tree(common).host(library)
            if not path.is_file() or not elf.is_host_binary(path):
                raise BuildError(
                    f"The recipe {recipe.name} has no library {library} in its common part.",
                    fix='"defaults.libraries" takes paths below the prefix.',
                )
            patch(tools, path, "--add-needed", soname)
            if any(setting.kind != "PREPEND" for setting in settings):
                patch(tools, path, "--clear-symbol-version", "getenv")
                patch(tools, path, "--rename-dynamic-symbols", f"{WORK}/renames", work=scratch)


def _list_defaults(
    recipe: Recipe, defaults: Defaults, served: Mapping[str, str], file: Path
) -> None:
    """Write the settings as JSON, for people and for `audit`."""
    listed = defaults.model_dump()
    listed["prepend"] = _prepended(recipe, defaults)
    listed["repairs"] = [
        repair.model_dump(include={"environment", "targets"})
        for repair in recipe.repairs
        if repair.environment
    ]
    if served:
        listed["served"] = served
    make_folders(file.parent)
    file.write_text(json.dumps(listed, indent=1, sort_keys=True) + "\n")
    file.chmod(0o644)


def _prepended(recipe: Recipe, defaults: Defaults) -> dict[str, str]:
    groups = [defaults.prepend, *(repair.prepend for repair in recipe.repairs)]
    names = dict.fromkeys(name for group in groups for name in group)
    return {name: " ".join(group[name] for group in groups if name in group) for name in names}


def _settings(inputs: RecipeInputs, defaults: Defaults) -> Iterator[_Setting]:
    """Yield the settings, most specific first, because the first one that matches wins."""
    recipe = inputs.recipe
    for repair in sorted(recipe.repairs, key=lambda repair: not repair.targets):
        for name, value in sorted(repair.environment.items()):
            for target in repair.targets or ("",):
                yield _Setting("DEFAULT", target, name, value)
    for name, value in sorted(defaults.environment.items()):
        yield _Setting("DEFAULT", "", name, value)
    for name, value in sorted(_prepended(recipe, defaults).items()):
        yield _Setting("PREPEND", "", name, value)
    for target, code in sorted(inputs.served.items()):
        yield _Setting("SERVED", target, OVERRIDE, override_for(code))
    if recipe.has_hsa_runtime:
        kind = "CARDS_OF_ONE_TARGET" if inputs.one_target_at_a_time else "CARDS_WITH_CODE"
        yield _Setting(kind, "", "ROCR_VISIBLE_DEVICES", f"{{prefix}}/{INSTALLED_TARGETS}")


def _c_row(setting: _Setting, build_id: str) -> str:
    texts = (setting.target, setting.name, setting.value.replace("{build}", build_id))
    return f"{{{setting.kind}, {', '.join(map(_c_string, texts))}}},\n"


def _c_string(text: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '"'
