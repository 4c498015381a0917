"""A comment in rocsmith changes nothing that ships, and compiles nothing."""

import shutil
import uuid

import pytest
import yaml

from rocsmith.knowledge import PACKAGE
from rocsmith.spec.project import FOLDERS
from tests.demo import write_demo
from tests.support import TOP, rocsmith

COMMENTS = {
    "findings/signatures.yaml": "# A comment.\n",
    "build/stage.py": "# A comment.\n",
    "build/directory.py": "# A comment.\n",
    "build/defaults.c": "// A comment.\n",
    "packaging/bundle.py": "# A comment.\n",
}
DEFAULTS = {
    "libraries": ["lib/x86_64-linux-gnu/libdemo.so.1"],
    "environment": {"DEMO_CACHE": "~/.cache/demo-{build}"},
}


@pytest.fixture
def commented(tmp_path):
    """The variables with which Python runs a copy of rocsmith that has more comments."""
    package = shutil.copytree(PACKAGE, tmp_path / "copy/src/rocsmith")
    for folder in FOLDERS:
        (tmp_path / "copy" / folder).symlink_to(TOP / folder)
    for name, comment in COMMENTS.items():
        (package / name).write_text(comment + (package / name).read_text())
    return {"PYTHONPATH": package.parent}


@pytest.fixture
def new_demo(tmp_path):
    """The demo stack with an image and a built-in {build}. No cache has its recipes yet."""
    project = write_demo(tmp_path / "project", image="runtime")
    recipe = yaml.safe_load((file := project / "recipes/demo/recipe.yaml").read_text())
    recipe["build"]["script"] = f"echo {uuid.uuid4()} >$DESTDIR/usr/share/demo/new"
    file.write_text(yaml.safe_dump(recipe | {"defaults": DEFAULTS}))
    return project


def column(ran, key):
    return [build[key] for build in ran.json["builds"]]


@pytest.mark.usefixtures("services")
def test_a_comment_compiles_no_recipe_and_stages_the_same_files(new_demo, commented):
    before = rocsmith("build", "--json", cwd=new_demo)
    assert column(before, "compiles") == ["yes", "no", "yes"]

    plan = rocsmith("plan", "--json", cwd=new_demo, env=commented)
    assert column(plan, "compiles") == ["no", "no", "maybe"]

    after = rocsmith("build", "--json", "--verbose", cwd=new_demo, env=commented)
    assert column(after, "cached") == [False, False, False]
    # The last recipe is compiled as soon as one staged byte of the first differs.
    assert column(after, "compiles") == ["no", "no", "no"]
    assert "Compile " not in after.stderr
    assert column(after, "reference") == column(before, "reference")


@pytest.mark.matrix
@pytest.mark.usefixtures("services")
def test_a_comment_changes_no_package_and_no_image(new_demo, commented):
    def release(out, env=None):
        options = ("--format", "deb,oci", "--out", out, "--json")
        ran = rocsmith("release", *options, cwd=new_demo, env=env)
        assert ran.status == 0, ran.stderr
        return ran

    def shipped(ran):
        return [file for file in ran.json["artifacts"] if file["format"] in {"deb", "oci"}]

    before, after = release("before"), release("after", commented)
    assert column(after, "cached") == [False, False, False]
    assert column(after, "compiles") == ["no", "no", "no"]
    assert {file["format"] for file in shipped(before)} == {"deb", "oci"}
    assert shipped(after) == shipped(before)
