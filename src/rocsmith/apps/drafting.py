"""Drafting a recipe and a stack for the project in a folder."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from rocsmith.apps.describing.dependencies import PROVIDERS, DebianIndex, Needs, needs_of
from rocsmith.apps.describing.description import Description, Guess
from rocsmith.apps.describing.files import text_of
from rocsmith.apps.describing.folder import chosen_values, describe
from rocsmith.spec.project import BUNDLED, Project
from rocsmith.spec.recipe_defaults import APPS_ROOT
from rocsmith.spec.stack_spec import StackSpec


@dataclass(frozen=True)
class Draft:
    stack: str
    texts: Mapping[str, str]
    """The recipe and the stack, by their paths in the project."""
    guesses: tuple[Guess, ...]
    notes: tuple[str, ...]


def draft(top: Path, debian: DebianIndex) -> Draft:
    found = describe(top)
    chosen = chosen_values(found)
    values = {key: guess for key, (guess, _) in chosen.items()}
    needs = needs_of(top, found, values["name"].value, debian)
    base = _base(needs.recipes)
    name, stack = _earlier_names(top) or _free_names(top, values["name"].value, base)
    if name != values["name"].value:
        wanted = values["name"].value
        why = "is too short" if len(wanted) < 2 else "is taken"
        values["name"] = Guess("name", name, f'"{wanted}" {why}')
    version, as_written = values["version"].value, chosen["version"][1].removeprefix("v")
    for variable in found.version_variables:
        told = "{version}" if version == as_written else as_written
        found.environment.append(Guess(variable, told, "the build has no git history"))
    texts = {
        f"recipes/{name}/recipe.yaml": _recipe(values, found, needs),
        f"recipes/stacks/{stack}.yaml": _stack(stack, values, base, needs),
    }
    return Draft(
        stack,
        {path: _as_yaml(data) for path, data in texts.items()},
        guesses=(*values.values(), *_explained(found, needs, base)),
        notes=tuple(dict.fromkeys((*found.notes, *needs.notes))),
    )


def _base(recipes: Collection[str]) -> StackSpec:
    stacks = map(Project(BUNDLED).stack, PROVIDERS["stacks"])
    return next(stack for stack in stacks if set(recipes) <= stack.recipes.keys())


def _earlier_names(top: Path) -> tuple[str, str] | None:
    """Return the app and the stack that the project has already. Its user may have renamed them."""
    for path in sorted(top.glob("recipes/stacks/*.yaml")):
        with suppress(yaml.YAMLError, LookupError, TypeError):
            app = yaml.safe_load(text_of(top, path) or "")["release"]["apps"][0]
            if re.search(r"\btree:", text_of(top, f"recipes/{app}/recipe.yaml") or ""):
                return app, path.stem
    return None


def _free_names(top: Path, wanted: str, base: StackSpec) -> tuple[str, str]:
    """Return names for the recipe and the stack. A project's file would replace a bundled one."""
    recipe = f"recipes/{wanted}/recipe.yaml"
    is_a_copy = text_of(top, recipe) is not None and (BUNDLED / recipe).exists()
    is_taken = wanted in {*base.recipes, "stacks"} or len(wanted) < 2
    if is_a_copy and not re.search(r"\btree:", text_of(top, recipe) or ""):
        is_taken = True
    name = f"{wanted}-app" if is_taken else wanted
    return name, f"{name}-app" if name in Project(BUNDLED).stacks else name


def _recipe(values: Mapping[str, Guess], found: Description, needs: Needs) -> dict[str, Any]:
    options = {option.key: option.value for option in found.options}
    build = _filled(
        environment={variable.key: variable.value for variable in found.environment},
        packages=sorted(needs.packages),
        per_target=found.per_target,
    )
    return _filled(
        **{key: guess.value for key, guess in values.items()},
        source={"tree": "."},
        requires=["hip", *sorted(needs.recipes)],
        depends=sorted(needs.depends),
        build={found.system: _filled(options=options), **build},
    )


def _stack(name: str, values: Mapping[str, Guess], base: StackSpec, needs: Needs) -> dict[str, Any]:
    root: dict[str, Any] = {}
    if APPS_ROOT not in base.stack.roots:
        root = _base(()).stack.roots[APPS_ROOT].model_dump(mode="json", exclude_unset=True)
    if needs.alone:
        root["without_depends"] = [*root.get("without_depends", ()), *sorted(needs.alone)]
    return _filled(
        name=name,
        based_on=base.stack.name,
        suites=_filled(
            **{PROVIDERS["headers"]["suite"]: _filled(only_sources=sorted(needs.sources))}
        ),
        roots=_filled(**{APPS_ROOT: root}),
        release={"apps": [values["name"].value]},
    )


def _filled(**values: object) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def _explained(found: Description, needs: Needs, base: StackSpec) -> Iterator[Guess]:
    yield Guess("build", found.system, f"from {found.file}")
    for key, settings in (("option", found.options), ("environment", found.environment)):
        for setting in settings:
            yield replace(setting, key=key, value=f"{setting.key}={setting.value}")
    lists = {"requires": needs.recipes, "packages": needs.packages | needs.alone}
    for key, providers in (lists | {"depends": needs.depends}).items():
        if providers:
            wanted = ", ".join(dict.fromkeys(providers.values()))
            yield Guess(key, ", ".join(sorted(providers)), f"for {wanted}")
    libraries = ", ".join(needs.recipes.values())
    reason = f"it has {libraries}" if libraries else "HIP is all that the project links of ROCm"
    yield Guess("based_on", base.stack.name, reason)


class _Dumper(yaml.SafeDumper):
    """Writes lists on one line, and quotes a version as people do."""


def _as_list(dumper: _Dumper, items: list[object]) -> yaml.Node:
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)


def _as_text(dumper: _Dumper, text: str) -> yaml.Node:
    style = '"' if re.match(r"[\d{]|ON$", text) else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(list, _as_list)
_Dumper.add_representer(str, _as_text)


def _as_yaml(data: Mapping[str, Any]) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
