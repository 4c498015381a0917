"""A key changes with every input of its task, and with the code that does the task."""

import random
import shutil
import subprocess
import sys
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import grimp
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from rocsmith.build.compiling import Compilation
from rocsmith.build.inputs import BuildTarget, RecipeInputs
from rocsmith.build.requirements import Requirement
from rocsmith.engine import cache as results
from rocsmith.engine import code
from rocsmith.engine.keys import HashedPath, fingerprint, key_of
from rocsmith.hashing import digest
from rocsmith.knowledge import PACKAGE
from rocsmith.lock.model import Package
from rocsmith.lock.stack import LockedStack
from rocsmith.release.making import release_here
from rocsmith.release.request import ReleaseRequest
from rocsmith.services import Services
from rocsmith.subjects.sandboxes import Sandboxes
from tests.support import edit, rocsmith

pytestmark = pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")

# The classes whose key leaves fields out on purpose, each with the fields that must still count.
# A class that is not listed must have every field in its key.
COUNTED = {
    "CompilerCaches": [],
    "HashedPath": ["content"],
    "Interpreters": [],
    "Package": ["name", "sha256"],
    "Pool": [],
    "RecordedStack": ["snapshot"],
    "Requirement": ["content"],
    "ResultCache": [],
    "Roots": [],
    "Store": [],
}


def changes(value, place=""):
    """Yield (place, function) for each way to change one input, however deep it lies in a value.

    The function returns the changed value. All items of a list or a mapping share their place.
    """
    if isinstance(value, Sandboxes):
        for name in value.tool_names:
            yield f"{place}.{name}", lambda name=name: with_smaller_tool(value, name)
    elif type(value).__name__ == "_FileState":  # Its key needs a file that exists.
        yield place, lambda: replace(value, path=Path(__file__))
    elif isinstance(value, Path):
        yield place, lambda: value.with_name(f"{value.name}0")
    elif isinstance(value, bool):
        yield place, lambda: not value
    elif isinstance(value, int | float | str | bytes):
        yield place, lambda: value + type(value)(1)
    elif value is not None:
        for step, part, put in parts(value):
            for inner, change in changes(part, place + step):
                yield inner, lambda change=change, put=put: put(change())


def with_smaller_tool(sandboxes, name):
    toolbox = sandboxes.roots.toolbox
    fewer = toolbox.roots[name].model_copy(update={"packages": toolbox.roots[name].packages[1:]})
    other = toolbox.model_copy(update={"roots": toolbox.roots | {name: fewer}})
    return replace(sandboxes, roots=replace(sandboxes.roots, toolbox=other))


def parts(value):
    """Yield (name, part, function that puts another in its place) for each part of a value."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield "[]", part, lambda new, key=key: value | {key: new}
    elif isinstance(value, list | tuple):
        for at, part in enumerate(value):
            yield "[]", part, lambda new, at=at: [*value[:at], new, *value[at + 1 :]]
    else:
        for name in counted_fields(value):
            yield f".{name}", getattr(value, name), lambda new, n=name: with_field(value, n, new)


def counted_fields(value):
    kind = type(value).__name__
    if kind == "StagedPart" and value.content:
        return ["owner", "content"]
    if kind in COUNTED:
        return COUNTED[kind]
    if is_dataclass(value):
        return [field.name for field in fields(value)]
    return list(type(value).model_fields)


def with_field(value, name, new):
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: new})
    return replace(value, **{name: new})


def left_out(value, key, chance):
    """Change one input at each place in a value. Return the places where the key stays the same."""
    by_place = {}
    for place, change in changes(value):
        by_place.setdefault(place, []).append(change)
    before = key(value)
    return {place for place, ways in by_place.items() if key(chance.choice(ways)()) == before}


@pytest.fixture(scope="module")
def calls(inputs):
    """One call of each cached function that a real release uses, as (function, arguments)."""
    seen = {}

    def recording(producer, arguments, cache):
        seen[producer] = arguments
        return key_of(producer, arguments, cache)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(results, "key_of", recording)
        made = release_here(inputs.services, inputs, ReleaseRequest.of(inputs))
    assert made.result.status == "pass"
    return list(seen.items())


def left_out_of_calls(calls, cache, chance):
    """Return FUNCTION(ARGUMENT).PLACE for each input that is not in its call's key."""
    found = set()
    for producer, (arguments, keywords) in calls:

        def key(value, producer=producer):
            return key_of(producer, [value], cache.top)

        for name, argument in [*enumerate(arguments), *keywords.items()]:
            places = left_out(argument, key, chance)
            found |= {f"{producer.__name__}({name}){place}" for place in places}
    return found


def test_the_recorded_calls_reach_every_layer_of_a_release(calls):
    packages = {producer.__module__.split(".")[1] for producer, _ in calls}
    assert packages >= {"engine", "packaging", "release", "subjects"}
    assert len(calls) >= 8


@settings(max_examples=3)
@given(seed=st.integers())
def test_changing_any_input_of_a_task_changes_its_key(calls, services, seed):
    assert left_out_of_calls(calls, services.cache, random.Random(seed)) == set()


def test_that_property_finds_an_input_that_is_left_out(calls, services, monkeypatch):
    monkeypatch.setattr(Package, "key_material", lambda package: package.label)
    found = left_out_of_calls(calls, services.cache, random.Random(0))
    assert {place.rpartition(".")[2] for place in found} == {"sha256"}


@pytest.mark.parametrize("recipe", ["kernels", "miopen"])
def test_changing_each_input_of_a_recipe_in_turn_changes_its_digest(project, recipe):
    inputs = RecipeInputs.of(LockedStack.of(project, "rocm-7.2"), recipe)
    keys = [digest(fingerprint(change())) for _, change in changes(inputs)]
    assert len(keys) > 100
    assert digest(fingerprint(inputs)) not in keys


def left_out_of_compiling(project, home):
    """Like `left_out`, for all that rocRAND, which has a patch, is compiled from."""
    inputs = RecipeInputs.of(LockedStack.of(project, "rocm-6.4"), "rocrand")
    given = {
        "compilation": Compilation.of(inputs, Services.of(project, home=home).sandboxes),
        "target": BuildTarget.of(project.targets.named("gfx90a")),
        "required": [Requirement(home, "content")],
    }

    def key(value):
        return value["compilation"].key(value["target"], value["required"])

    return left_out(given, key, random.Random(0))


def test_changing_any_input_of_a_compile_changes_its_key(project, tmp_path):
    assert left_out_of_compiling(project, tmp_path) == set()


def test_an_input_that_is_left_out_of_a_compile_is_found(project, tmp_path, monkeypatch):
    monkeypatch.setattr(HashedPath, "key_material", lambda file: file.path.name)
    assert "[].sources.patches[].file.content" in left_out_of_compiling(project, tmp_path)


def test_a_targets_variants_are_in_the_reference_and_a_note_is_not(own_project, tmp_path):
    def references():
        options = {"cwd": own_project / "recipes/miopen", "env": {"ROCSMITH_HOME": tmp_path}}
        builds = rocsmith("plan", "--json", **options).json["builds"]
        return {(build["recipe"], build["target"]): build["reference"] for build in builds}

    before = references()
    edit(own_project / "recipes/miopen/recipe.yaml", "why: Debian removes", "why: Debian drops")
    table = yaml.safe_load((own_project / "kernels/targets.yaml").read_text())
    del table["processors"]["gfx1102"]["generic"]
    (own_project / "kernels/targets.yaml").write_text(yaml.safe_dump(table))
    changed = {key for key, reference in references().items() if reference != before[key]}
    assert ("kernels", "gfx1102") in changed
    assert all(target for _, target in changed)


def test_what_cannot_be_keyed_is_refused(tmp_path):
    with pytest.raises(TypeError, match="top-level function"):
        key_of(lambda folder: None, [], tmp_path)
    for value in (Path("/etc/passwd"), print, {1, 2}):
        with pytest.raises(TypeError, match="cannot be part of a key"):
            fingerprint([value], tmp_path)
    with pytest.raises(LookupError, match="no module"):
        code.code_digest("rocsmith.pipeline.stack")


def test_a_code_digest_covers_what_import_linter_sees():
    graph = grimp.build_graph("rocsmith", cache_dir=None)
    for module in graph.modules - {"rocsmith"}:
        assert code.imported_by(module) == {module, *graph.find_upstream_modules(module)}, module


@pytest.mark.parametrize(
    ("file", "changed"),
    [
        ("formats/tree.py", {"build.stage", "subjects.roots", "release.testing"}),
        ("formats/archives.py", {"build.stage", "subjects.roots", "release.testing"}),
        ("formats/elf.py", {"build.stage", "release.testing"}),
        ("build/defaults.c", {"build.stage", "release.testing"}),
        ("device/native/driver/kfd.c", {"release.testing"}),
        ("report/terminal.py", set()),
    ],
)
def test_a_change_to_the_code_changes_the_keys_of_its_users(tmp_path, file, changed):
    shutil.copytree(PACKAGE, tmp_path / "rocsmith")
    with (tmp_path / "rocsmith" / file).open("a") as opened:
        opened.write("\n")
    modules = ["build.stage", "subjects.roots", "release.testing"]
    script = "from rocsmith.engine.code import code_digest\n"
    script += f"print(*(code_digest('rocsmith.' + m) for m in {modules}))"
    digests = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, text=True
    ).split()
    pairs = zip(modules, digests, strict=True)
    assert {name for name, new in pairs if new != code.code_digest(f"rocsmith.{name}")} == changed


def test_the_files_for_an_image_are_all_that_rocsmith_has_and_no_litter(tmp_path, monkeypatch):
    shutil.copytree(PACKAGE, copy := tmp_path / "rocsmith", ignore=lambda *_: ["__pycache__"])
    (copy / "spec/table.new-kind").touch()
    files = sorted(filter(Path.is_file, copy.rglob("*")))
    (copy / "spec/__pycache__").mkdir()
    for litter in ("__pycache__/stack.pyc", ".stack.py.swp", "stack.py~", "#stack.py#"):
        (copy / "spec" / litter).touch()
    monkeypatch.setattr(code, "PACKAGE", copy)
    assert code.package_files() == files
