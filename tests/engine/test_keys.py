"""A key changes with every input of its task, and with the code that does the task."""

import shutil
import subprocess
import sys
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import grimp
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from rocsmith.build.inputs import RecipeInputs
from rocsmith.engine import cache as results
from rocsmith.engine import code
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.keys import HashedPath, fingerprint, key_of
from rocsmith.engine.pool import Pool
from rocsmith.hashing import digest
from rocsmith.knowledge import PACKAGE
from rocsmith.lock.model import Package
from rocsmith.lock.stack import LockedStack
from rocsmith.lock.store import Store
from rocsmith.packaging.stack_packages import StagedPart
from rocsmith.release.making import release_here
from rocsmith.release.precompiling import CompilerCaches
from rocsmith.release.records import RecordedStack
from rocsmith.release.request import ReleaseRequest
from rocsmith.subjects.roots import Roots
from rocsmith.subjects.sandboxes import Sandboxes
from tests.support import edit, rocsmith

# These say that no result depends on them, or on where a file is.
SERVICES = (ResultCache, Store, Pool, Roots, CompilerCaches)


def changes(value):
    """Yield a function for each way to change one input, however deep it lies in a value."""
    if isinstance(value, SERVICES) or value is None:
        return
    if isinstance(value, Sandboxes):
        toolbox = value.roots.toolbox
        for name in value.tool_names:
            fewer = toolbox.roots[name].model_copy(
                update={"packages": toolbox.roots[name].packages[1:]}
            )
            other = toolbox.model_copy(update={"roots": toolbox.roots | {name: fewer}})
            yield lambda other=other: replace(value, roots=replace(value.roots, toolbox=other))
    elif isinstance(value, Package):
        yield lambda: value.model_copy(update={"sha256": "0" * 64})
    elif isinstance(value, HashedPath):
        yield lambda: replace(value, content="other")
    elif isinstance(value, Path):
        yield lambda: value.with_name(f"{value.name}0")
    elif isinstance(value, bool | int | float | str | bytes):
        yield lambda: not value if isinstance(value, bool) else value + type(value)(1)
    else:
        for part, put in parts(value):
            yield from (lambda c=change, put=put: put(c()) for change in changes(part))


def parts(value):
    """Yield each part of a value, with a function that puts another in its place."""
    if isinstance(value, BaseModel):
        return [
            (part, lambda new, n=name: value.model_copy(update={n: new})) for name, part in value
        ]
    if isinstance(value, StagedPart) and value.content:
        return [(value.content, lambda new: replace(value, content=new))]
    if isinstance(value, RecordedStack):
        return [(value.snapshot, lambda new: replace(value, snapshot=new))]
    if is_dataclass(value):
        names = [each.name for each in fields(value)]
        return [(getattr(value, n), lambda new, n=n: replace(value, **{n: new})) for n in names]
    if isinstance(value, dict):
        return [(part, lambda new, k=key: value | {k: new}) for key, part in value.items()]
    return [
        (part, lambda new, i=index: type(value)([*value[:i], new, *value[i + 1 :]]))
        for index, part in enumerate(value)
    ]


@pytest.fixture(scope="module")
def calls(inputs):
    """The arguments of each kind of cached task in a real release."""
    seen = {}

    def recording(producer, arguments, cache):
        seen[f"{producer.__module__}.{producer.__name__}"] = producer, arguments
        return key_of(producer, arguments, cache)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(results, "key_of", recording)
        made = release_here(inputs.services, inputs, ReleaseRequest.of(inputs))
    assert made.result.status == "pass"
    return seen


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize(
    "task",
    [
        "build.conan_graph.ask",
        "packaging.stack_packages._join",
        "release.precompiling._precompile",
        "release.records._write_bill",
        "release.snapshot._write_tar",
        "release.testing._test",
        "subjects.roots._join",
        "packaging.deb.binary.write_deb",
        "packaging.images.oci._write",
    ],
)
@given(data=st.data())
def test_changing_any_input_of_a_task_changes_its_key(calls, services, task, data):
    producer, (arguments, keywords) = calls[f"rocsmith.{task}"]
    before = key_of(producer, [arguments, keywords], services.cache.top)
    for index, argument in enumerate(arguments):
        if ways := list(changes(argument)):
            changed = ways[data.draw(st.integers(0, len(ways) - 1))]()
            others = (*arguments[:index], changed, *arguments[index + 1 :])
            assert key_of(producer, [others, keywords], services.cache.top) != before
    for name, argument in keywords.items():
        if ways := list(changes(argument)):
            others = keywords | {name: ways[data.draw(st.integers(0, len(ways) - 1))]()}
            assert key_of(producer, [arguments, others], services.cache.top) != before


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize("recipe", ["kernels", "miopen"])
def test_changing_each_input_of_a_build_in_turn_changes_what_conan_is_given(project, recipe):
    inputs = RecipeInputs.of(LockedStack.of(project, "rocm-7.2"), recipe)
    keys = [digest(fingerprint(change())) for change in changes(inputs)]
    assert len(keys) > 100
    assert digest(fingerprint(inputs)) not in keys


def test_a_targets_variants_are_in_the_reference_and_a_note_is_not(own_project, tmp_path):
    def references():
        options = {"cwd": own_project / "recipes/miopen", "env": {"ROCSMITH_HOME": tmp_path}}
        builds = rocsmith("plan", "--json", **options).json["builds"]
        return {(each["recipe"], each["target"]): each["reference"] for each in builds}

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
