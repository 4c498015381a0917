import pytest
import yaml

from rocsmith.build import licences
from rocsmith.build.picking import pick
from rocsmith.errors import BuildError
from rocsmith.formats.tree import below
from rocsmith.spec.project import DEFAULT_STACK, Project
from tests.apps.sample_projects import write

LIB = "lib/x86_64-linux-gnu"


def spec_of(folder, stack=None, **recipe):
    usual = {"name": "blur", "version": "0.3.0", "license": "MIT", "summary": "Blurs images"}
    usual |= {"source": {}, "requires": ["hip"], "build": {"cmake": {}}}
    own = {"name": "blur", "based_on": "rocm-7.2", "release": {"recipes": ["blur"]}} | (stack or {})
    files = {"recipes/blur/recipe.yaml": usual | recipe, "recipes/stacks/blur.yaml": own}
    write(folder, {path: yaml.safe_dump(data) for path, data in files.items()})
    return Project(folder).stack("blur")


def test_what_is_installed_ships_with_headers_and_links_for_development(tmp_path):
    common = ["bin/blur", f"{LIB}/libblur.so.0.3", f"{LIB}/libplain.so", "lib/libdeep/plugin.so"]
    development = ["include/blur/a.h", f"{LIB}/cmake/blur/b.cmake", f"{LIB}/libblur.a"]
    found = tmp_path / "found"
    write(found / "usr", dict.fromkeys([*common, *development], ""))
    for link in (f"{LIB}/libblur.so.0", f"{LIB}/libblur.so"):
        (found / "usr" / link).symlink_to("libblur.so.0.3")
    recipe = spec_of(tmp_path).recipes["blur"]
    pick(tmp_path / "out", recipe=recipe, target=None, found=found, installed=found, taken=())
    assert set(below(tmp_path / "out/common", folders=False)) == {*common, f"{LIB}/libblur.so.0"}
    shipped = set(below(tmp_path / "out/development", folders=False))
    assert shipped == {*development, f"{LIB}/libblur.so"}


def test_a_project_with_no_install_rules_is_told_so(tmp_path):
    recipe = spec_of(tmp_path, {"release": {"apps": ["blur"]}}).recipes["blur"]
    (empty := tmp_path / "empty").mkdir()
    with pytest.raises(BuildError, match="installs nothing"):
        pick(tmp_path / "out", recipe=recipe, target=None, found=empty, installed=empty, taken=())


def test_lib_and_version_are_replaced_in_paths_and_addresses_but_not_in_scripts(tmp_path):
    archives = [
        {"name": "blur", "url": "https://example.org/v{version}/blur-{version}.tar.gz"},
        {"name": "extra", "version": "2.1", "url": "https://example.org/extra-{version}.zip"},
    ]
    recipe = spec_of(
        tmp_path,
        source={"archives": archives},
        build={"script": "echo ${lib} ${version}"},
        files={"common": [{"match": "usr/{lib}/*.so.{version}", "exclude": ["usr/{lib}/x"]}]},
    ).recipes["blur"]
    assert recipe.source.archives[0].url == "https://example.org/v0.3.0/blur-0.3.0.tar.gz"
    assert recipe.source.archives[1].url == "https://example.org/extra-2.1.zip"
    assert recipe.files["common"][0].match == f"usr/{LIB}/*.so.0.3.0"
    assert recipe.files["common"][0].exclude == (f"usr/{LIB}/x",)
    assert recipe.build.script == "echo ${lib} ${version}"


def test_a_recipe_adds_tools_to_a_root_of_its_own(tmp_path):
    spec = spec_of(tmp_path, build={"meson": {}, "packages": ["libpng-dev"]})
    assert {"hipcc", "meson", "libpng-dev"} <= set(spec.roots[spec.build_root("blur")].packages)
    assert "meson" not in spec.roots["build"].packages


def test_a_root_with_only_packages_adds_them_to_its_bases(tmp_path):
    spec = spec_of(tmp_path, {"roots": {"build": {"packages": ["meson"]}}})
    assert {"hipcc", "coreutils", "meson"} <= set(spec.roots["build"].packages)


def test_what_a_recipe_depends_on_is_in_the_base_root(tmp_path):
    assert "libpng16-16t64" in spec_of(tmp_path, depends=["libpng16-16t64"]).roots["base"].packages


@pytest.mark.parametrize("keys", [{"prefix": "/opt/blur"}, {"name": "blur"}])
def test_a_stack_with_its_own_name_has_its_recipes_version_and_summary(tmp_path, keys):
    release = spec_of(tmp_path, {"release": {"recipes": ["blur"], **keys}}).release
    assert release.version == "0.3.0"
    assert release.summary == "Blurs images"


def test_a_stack_with_its_own_prefix_and_no_miopen_has_no_workloads(tmp_path):
    alone = {"recipes": ["blur"], "prefix": "/opt/blur"}
    assert spec_of(tmp_path, {"release": alone}).release.workloads == ()
    assert spec_of(tmp_path, {"release": alone}, requires=["miopen"]).release.workloads


def test_a_version_that_the_stack_gives_holds(tmp_path):
    release = spec_of(tmp_path, {"release": {"recipes": ["blur"], "version": "9"}}).release
    assert release.version == "9"
    assert release.versioned_by is None


def test_an_app_takes_only_the_packages_of_its_base_that_it_requires(tmp_path):
    stack = {"based_on": "rocm-7.2-math", "release": {"apps": ["blur"]}}
    assert list(spec_of(tmp_path, stack, requires=["hipfft"]).packages) == ["", "hipfft", "blur"]


def test_the_default_stack_is_the_projects_only_one(tmp_path):
    spec_of(tmp_path)
    assert Project(tmp_path).default_stack == "blur"
    (tmp_path / "recipes/stacks/other.yaml").touch()
    assert Project(tmp_path).default_stack == DEFAULT_STACK


def test_a_licence_among_the_files_ships(tmp_path):
    write(tmp_path, {"LICENSE": "The terms.\n", "blur.c": ""})
    recipe = spec_of(tmp_path, source={"files": ["LICENSE", "blur.c"]}).recipes["blur"]
    (staged := tmp_path / "staged").mkdir()
    licences.add(recipe, [], found=tmp_path, folder=staged)
    assert set(below(staged / "common/share/doc/blur")) == {"LICENSE", "ORIGINS"}
