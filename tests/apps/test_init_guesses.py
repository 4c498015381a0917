"""What `init --app` makes of projects as people write them. Nothing is locked here."""

import subprocess

import pytest
import yaml

from rocsmith.apps.describing import spelling
from rocsmith.apps.describing.dependencies import DebianIndex
from rocsmith.apps.describing.folder import chosen_values, describe
from rocsmith.apps.drafting import draft
from rocsmith.errors import UsageError
from rocsmith.formats.licence_texts import spdx_of
from rocsmith.spec.project import BUNDLED, Project

CMAKE, MESON, PYPROJECT = "CMakeLists.txt", "meson.build", "pyproject.toml"
MIT = (BUNDLED / "LICENSE").read_text()
DYNAMIC = '[project]\nname = "blur"\ndynamic = ["version"]\n'
PACKAGES = """\
Package: zlib1g-dev
Depends: zlib1g (= 1), libc6-dev

Package: zlib1g
Section: libs
Version: 1

Package: libsnappy-dev

Package: python3-numpy

Package: python3-hypothesis

Package: python3-setuptools-scm
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


@pytest.fixture
def values(tmp_path):
    def read(files):
        write(tmp_path, files)
        return {key: guess.value for key, (guess, _) in chosen_values(describe(tmp_path)).items()}

    return read


@pytest.fixture
def drafted(tmp_path):
    """Returns the draft, and its stack as rocsmith reads it."""

    def read(files):
        write(tmp_path, files)
        made = draft(tmp_path, DebianIndex(lambda: PACKAGES))
        write(tmp_path, made.texts)
        project = Project(tmp_path)
        return made, project.stack(project.default_stack)

    return read


@pytest.mark.parametrize(
    "files",
    [
        {CMAKE: "# project(old VERSION 9)\n#[[\nproject(x)]]\nPROJECT (blur\n VERSION 1.2.3)"},
        {CMAKE: 'set(A 1)\nset(B "2.3")\nset(N blur)\nproject(${N} VERSION "${A}.${B}")'},
        {CMAKE: b"\xef\xbb\xbfproject(blur\r\nVERSION 1.2.3)\r\n"},
        {CMAKE: "project(blur)", "VERSION": "1.2.3\r\n".encode("utf-16")},
        {CMAKE: 'project(blur)\nset(V "1.2.3")\nrocm_setup_version( VERSION ${V} )'},
        {
            CMAKE: "project(blur)\nset(BLUR_VERSION_MAJOR 1)\nset(BLUR_VERSION_MINOR 2)\n"
            "set(BLUR_VERSION_PATCH 3)"
        },
        {
            CMAKE: "include(cmake/v.cmake)\nproject(blur VERSION ${V})\nadd_subdirectory(dep)",
            "cmake/v.cmake": 'file(READ "${CMAKE_CURRENT_LIST_DIR}/../v.h" H)\n'
            'string(REGEX MATCH "VERSION \\"([0-9.]+)\\"" _ "${H}")\nset(V ${CMAKE_MATCH_1})',
            "v.h": '#define VERSION "1.2.3"\n',
            "dep/CMakeLists.txt": "project(dep VERSION 9)",
        },
        {
            CMAKE: 'set(V 1.2.3)\nif(WIN32)\nset(V 9)\nendif()\nproject(blur VERSION "${V}")',
        },
        {MESON: "project('blur', 'cpp', meson_version: '>=1', version : '1.2.3')"},
        {MESON: "project('blur', version: run_command('cat', 'v').stdout())", "v": "1.2.3\n"},
        {
            PYPROJECT: DYNAMIC + '[tool.setuptools.dynamic]\nversion = {attr = "pkg.V"}',
            "src/pkg/__init__.py": 'V = "1.2.3"',
        },
        {PYPROJECT: DYNAMIC + '[tool.hatch.version]\npath = "a.py"', "a.py": "__version__='1.2.3'"},
        {
            PYPROJECT: DYNAMIC + '[build-system]\nbuild-backend = "mesonpy"',
            MESON: "project('other', version: '1.2.3')",
        },
        {PYPROJECT: '[tool.poetry]\nname = "blur"\nversion = "1.2.3"'},
        {"setup.py": 'import setuptools\nV = "1.2.3"\nsetuptools.setup(name="blur", version=V)'},
        {"setup.cfg": "[metadata]\nname = blur\nversion = file: v.txt", "v.txt": "1.2.3"},
        {PYPROJECT: "[tool.ruff]\nline-length = 9", CMAKE: "project(blur VERSION 1.2.3)"},
    ],
)
def test_the_name_and_version_are_found_where_projects_keep_them(values, files):
    found = values(files)
    assert found["name"] == "blur"
    assert found["version"] == "1.2.3"


@pytest.mark.parametrize(
    ("written", "spelt"),
    [
        ("v1.2", "1.2"),
        ("1.0RC1", "1.0~rc1"),
        ("1.0.0-beta.2+Build-5", "1.0.0~beta.2+build.5"),
        ("2!1.0.dev3", "1.0~dev3"),
        ("1.0a1.dev3", "1.0~a1~dev3"),
        ("1.0.post2", "1.0+post2"),
        ("unknown", None),
    ],
)
def test_a_version_is_spelt_so_that_packages_sort(written, spelt):
    assert spelling.version(written) == spelt


def test_a_version_from_a_git_tag_is_told_to_the_back_end(drafted, tmp_path):
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for command in ("init -q", "commit -q --allow-empty -m a", "tag v2.0rc1"):
        subprocess.run([*git, *command.split()], cwd=tmp_path, check=True)
    _, spec = drafted({PYPROJECT: DYNAMIC + '[build-system]\nrequires = ["setuptools_scm[toml]"]'})
    assert spec.recipes["blur"].version == "2.0~rc1"
    assert spec.recipes["blur"].build.environment == {"SETUPTOOLS_SCM_PRETEND_VERSION": "2.0rc1"}


@pytest.mark.parametrize(
    ("text", "licence"),
    [
        (MIT, "MIT"),
        ("\ufeff" + MIT.replace("\n", "\r\n * "), "MIT"),
        (MIT + "\nThe Software shall be used for Good, not Evil.", None),
        (MIT.replace("sublicense", "lend"), None),
        ("/* SPDX-License-Identifier: mit OR Apache-2.0 */", "MIT OR Apache-2.0"),
        ("SPDX-License-Identifier: Apache-2.0\n" + MIT, None),
        ("SPDX-License-Identifier: GPL", None),
    ],
    ids=["clean", "commented", "added", "changed", "tag", "contradicted", "vague"],
)
def test_a_licence_is_named_only_if_it_is_certain(text, licence):
    assert spdx_of(text) == licence


def test_the_licence_and_summary_come_from_other_files_too(values):
    readme = "# Blur\n\n[![CI](a)](b)\n\nBlurs **rows** with [HIP](c).\nIt is fast.\n\n## Use\n"
    found = values({CMAKE: "project(blur)", "LICENSE.md": MIT, "README.md": readme})
    assert found["license"] == "MIT"
    assert found["summary"] == "Blurs rows with HIP"


def test_odd_text_stays_text(drafted):
    text = r"- a: \"b\" # {version} $(c) ü;\n\tnext"
    _, spec = drafted({CMAKE: f'project(no VERSION 1.10 DESCRIPTION "{text}")'})
    assert spec.recipes["no"].summary == '- a: "b" # {version} $(c) ü; next'
    assert spec.recipes["no"].version == "1.10"


@pytest.mark.parametrize(
    ("name", "app"),
    [
        ("My_Blur", "my-blur"),
        ("X", "x-app"),
        ("hip", "hip-app"),
        ("stacks", "stacks-app"),
        ("llama", "llama"),
        ("rocRAND", "rocrand"),
    ],
)
def test_any_name_gives_the_default_stack_and_leaves_the_base_whole(drafted, name, app):
    _, spec = drafted({CMAKE: f"project({name})"})
    assert spec.release.apps == (app,)
    assert spec.recipes["hip"].source.debian


def test_cmake_options_and_libraries_follow_the_branches_that_run(drafted):
    made, spec = drafted(
        {
            CMAKE: """project(blur CXX)
                option(BLUR_USE_HIP "" OFF)
                option(BLUR_BUILD_TESTS "" OFF)
                option(BLUR_DISABLE_TESTS "" OFF)
                option(WITH_PNG "" OFF)
                if(BLUR_USE_HIP)
                  set(BLUR_ARCHS "gfx906;gfx908" CACHE STRING "")
                  find_package(hipcub REQUIRED)
                else()
                  find_package(TBB REQUIRED)
                endif()
                if(WITH_PNG AND (UNIX OR SOMETHING))
                  find_package(PNG REQUIRED)
                endif()
                find_package(ZLIB 1.2 REQUIRED)
                find_package(Nowhere REQUIRED)
                if(BLUR_BUILD_TESTS)
                  add_subdirectory(tests)
                endif()
                install(TARGETS blur)""",
            "tests/CMakeLists.txt": "find_package(Snappy REQUIRED)",
        }
    )
    recipe = spec.recipes["blur"]
    assert recipe.build.cmake.options == {
        "CMAKE_CXX_COMPILER": "hipcc",
        "BLUR_USE_HIP": "ON",
        "BLUR_BUILD_TESTS": "ON",
        "BLUR_ARCHS": "{targets}",
    }
    assert recipe.build.packages == ("libsnappy-dev", "zlib1g-dev")
    assert recipe.depends == ("zlib1g",)
    assert "librocprim-dev/experimental" in spec.roots["apps"].without_depends
    assert [note for note in made.notes if "Nowhere" in note] == list(made.notes) != []


@pytest.mark.parametrize(
    ("library", "base"), [("rocblas", "rocm-7.2"), ("hipfft", "rocm-7.2-math")]
)
def test_rocms_libraries_choose_the_base(drafted, library, base):
    made, spec = drafted({CMAKE: f"project(blur HIP)\nfind_package({library})\ninstall()"})
    assert spec.stack.based_on == base
    assert spec.recipes["blur"].requires == ("hip", library)
    assert spec.recipes["blur"].build.root == "apps"
    assert not made.notes


def test_meson_gets_hipcc_only_if_it_has_no_rule_for_it(drafted):
    _, spec = drafted({MESON: "project('blur', 'cpp')"})
    assert spec.recipes["blur"].build.environment == {"CXX": "hipcc"}


def test_mesons_own_options_are_set(drafted):
    _, spec = drafted(
        {
            MESON: "project('blur')\ncustom_target(command: [find_program('hipcc')])",
            "meson.options": "option('offload_arch', type: 'array', value: [])\n"
            "option('tests', type: 'feature', value: 'disabled')",
        }
    )
    build = spec.recipes["blur"].build
    assert build.meson.options == {"offload_arch": "{targets}", "tests": "enabled"}
    assert not build.environment


def test_python_requirements_become_debians_packages(drafted):
    listed = ["NumPy>=1", "nowhere", "colorama; sys_platform == 'win32'"]
    extras = '[project.optional-dependencies]\ntest = ["hypothesis"]\ndocs = ["sphinx"]'
    made, _ = drafted({PYPROJECT: f"{DYNAMIC}dependencies = {listed}\n{extras}"})
    recipe = yaml.safe_load(made.texts["recipes/blur/recipe.yaml"])
    assert recipe["build"]["packages"] == ["python3-hypothesis", "python3-numpy"]
    assert recipe["depends"] == ["python3-numpy"]
    assert made.notes == ("Debian 13 has no package of nowhere, so it is left out.",)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"README": ""}, "has no CMake, Meson or Python project"),
        ({CMAKE: "add_library(a a.cpp)"}, "has no project"),
        ({PYPROJECT: "[project"}, "pyproject.toml is not TOML"),
    ],
)
def test_a_folder_with_no_project_is_refused(values, files, cause):
    with pytest.raises(UsageError, match=cause):
        values(files)


def test_variables_that_are_no_declared_options_are_set_too(drafted):
    _, spec = drafted(
        {
            CMAKE: """project(blur HIP)
                if(NOT DEFINED ARCH)
                  set(ARCH gfx906)
                endif()
                option(USE_CUDA "" ON)
                add_compile_options(--offload-arch=${ARCH})
                if(BUILD_TESTING)
                endif()""",
            "blur.hip": "#include <thrust/sort.h>",
        }
    )
    build = spec.recipes["blur"].build
    assert build.cmake.options == {"USE_CUDA": "OFF", "BUILD_TESTING": "ON", "ARCH": "{gfx}"}
    assert "librocthrust-dev/experimental" in spec.roots["apps"].without_depends


@pytest.mark.parametrize(
    ("files", "summary"),
    [
        ({CMAKE: r'project(b DESCRIPTION "Blurs\; \"fast\" \${A}")'}, 'Blurs; "fast" ${A}'),
        ({MESON: r"project('b') p.generate(description: 'Blurs\n\'fast\'')"}, "Blurs 'fast'"),
    ],
)
def test_escapes_in_a_summary_are_resolved(values, files, summary):
    assert values(files)["summary"] == summary


@pytest.mark.parametrize(("encoding", "is_noted"), [("cp1252", True), ("utf-8", False)])
def test_letters_lost_to_an_encoding_are_noted(tmp_path, encoding, is_noted):
    write(tmp_path, {CMAKE: 'project(blur DESCRIPTION "Café blur")'.encode(encoding)})
    assert any("not UTF-8" in note for note in describe(tmp_path).notes) == is_noted
