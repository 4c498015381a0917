import json

import jsonschema
import pytest
import yaml

from rocsmith.errors import UsageError
from rocsmith.report import schemas
from rocsmith.spec.document import load
from rocsmith.spec.project import Project
from rocsmith.spec.recipe import Recipe
from tests.support import TOP, edit

RECIPE = """\
name: demo
version: "7.10"
license: MIT
source:
  debian: [libdemo1]
files:
  common:
    - usr/lib/*.so
"""


@pytest.fixture
def complaint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def of(text):
        (tmp_path / "recipe.yaml").write_text(text)
        with pytest.raises(UsageError) as raised:
            load(tmp_path / "recipe.yaml", Recipe)
        return raised.value.message.removeprefix("recipe.yaml:")

    return of


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("files:", "reqires: []\nfiles:", '6:1: unknown key "reqires". Did you mean "requires"?'),
        ("  debian:", "  debain:", '5:3: unknown key "debain". Did you mean "debian"?'),
        ("files:", "license: BSD\nfiles:", '6:1: duplicate key "license". Join it with line 3.'),
        ('"7.10"', "7.10", '2:1: "version" must be text, and YAML reads 7.10 as 7.1. Write "7.10"'),
        ('"7.10"', "", '2:1: "version" has no value.'),
        ("license: MIT\n", "", '1:1: the key "license" is missing.'),
        ("[libdemo1]", "libdemo1", '5:3: "debian" should be a list'),
        ("  common:", "  comon:", '7:3: "comon" cannot be "comon". Did you mean "common"?'),
        ("usr/lib/*.so", "../etc", '8:7: "../etc" leaves its folder.'),
        ("usr/lib/*.so", "usr/{gpu}", '8:7: unknown placeholder "{gpu}".'),
        ("  debian", "\tdebian", "5:1: not valid YAML"),
        ("MIT", "!!python/object:os.system x", "3:10: the tag"),
        ("MIT", '"MIT\\nDepends: more"', '3:1: "license" should'),
        ("demo\n", "My Demo\n", '1:1: "name" should be 2 to 80 of a-z'),
        ("name:", "format: 2\nname:", "1:1: this rocsmith reads format 1, not 2."),
        (
            "files:",
            "repairs:\n  - {cures: jit-faild, why: x, links: {a: b}}\nfiles:",
            '7:6: unknown finding "jit-faild". Did you mean "jit-failed"?',
        ),
        (
            "files:",
            "repairs:\n  - {cures: jit-failed, why: x, environment: {A: '1'}}\nfiles:",
            "7:33: no library carries this setting.",
        ),
        (
            "files:",
            "repairs:\n  - {cures: jit-failed, why: x, omit_tensile: [a/b], loses: x}\nfiles:",
            "7:33: each target has its own index.",
        ),
        (
            "files:",
            "repairs:\n  - {cures: crashed, why: x, omit_tensile: [a], targets: [gfx803]}\nfiles:",
            '7:30: "omit_tensile" and "loses" go together',
        ),
    ],
)
def test_an_error_gives_the_line_and_a_way_out(complaint, old, new, message):
    assert complaint(RECIPE.replace(old, new)).startswith(message)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        (f"```yaml\n{RECIPE}```\n", "Remove the lines with ```"),
        (RECIPE.replace("name: ", "name:\xa0"), "no-break spaces"),
        (RECIPE.replace("  debian", "\tdebian"), "not tabs"),
    ],
)
def test_pasted_text_gets_a_hint(complaint, text, hint):
    assert hint in complaint(text)


def test_an_empty_file_is_named_as_such(complaint):
    assert complaint("# nothing\n") == "1:1: the file is empty."


def test_aliases_cannot_expand_without_bound(complaint):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    assert "expands to more than" in complaint("\n".join(["a0: &a0 x", *levels]))
    assert "expands to more than" in complaint("a: &a [*a]")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "r.yaml").write_bytes(RECIPE.replace("\n", "\r\n").encode(encoding))
    assert load(tmp_path / "r.yaml", Recipe).value == Recipe.model_validate(yaml.safe_load(RECIPE))


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("miopen/recipe.yaml", "[hip, rocblas", "[hip, rocblass", 'Did you mean "rocblas"'),
        ("llvm/recipe.yaml", "[system-libraries]", "[hip]", "require each other"),
        ("miopen/recipe.yaml", "[gfx908,", "[gfx1001,", 'unknown target "gfx1001"'),
        ("miopen/recipe.yaml", "name: miopen", "name: other", 'should be "miopen"'),
        ("kernels/recipe.yaml", "lstm.hip,", "gru.hip,", "no file kernels/gru.hip"),
        ("stacks/rocm-7.2.yaml", "image: runtime", "image: runtim", 'Did you mean "runtime"'),
        ("stacks/rocm-7.2.yaml", "suites: [trixie]", "suites: [trixy]", 'Did you mean "trixie"'),
    ],
)
def test_a_name_that_no_other_file_has_is_refused(own_project, file, old, new, message):
    edit(own_project / "recipes" / file, old, new)
    with pytest.raises(UsageError, match=rf"recipe\S*\.yaml:\d+:\d+: .*{message}"):
        Project.at(own_project).stack("rocm-7.2")


def test_the_published_schemas_are_current(tmp_path):
    schemas.write(tmp_path)
    for name in schemas.MODELS:
        published = (TOP / "docs/schemas" / f"{name}.json").read_text()
        assert published == (tmp_path / f"{name}.json").read_text(), "Run ./nox -s schemas"


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("recipe", "recipes/*/recipe.yaml"),
        ("stack", "recipes/stacks/*.yaml"),
        ("targets", "kernels/targets.yaml"),
        ("workloads", "kernels/workloads/*.yaml"),
        ("image", "containers/*.yaml"),
    ],
)
def test_the_shipped_files_fit_the_published_schemas(name, pattern):
    schema = json.loads((TOP / "docs/schemas" / f"{name}.json").read_text())
    validator, files = jsonschema.Draft202012Validator(schema), list(TOP.glob(pattern))
    assert files
    for file in files:
        data = yaml.safe_load(file.read_bytes())
        validator.validate(data)
        assert not validator.is_valid(data | {"unknown": 1})
