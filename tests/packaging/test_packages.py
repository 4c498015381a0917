"""Binary and source packages, judged by each distribution's own tools."""

import re
import shutil

import pytest
from debian.deb822 import Deb822

from rocsmith.formats import code_objects
from rocsmith.formats.tree import Tree
from rocsmith.subjects import packages
from tests.packaging.conftest import release_demo
from tests.stacks import base_root
from tests.support import rocsmith

matrix = pytest.mark.matrix
REBUILD = {
    "deb": "dpkg-source -x /in/{0}_*.dsc tree; cd tree; dpkg-buildpackage -b --no-sign",
    "rpm": "HOME=/job rpmbuild --nodeps -D '_tmppath /tmp' --rebuild /in/{0}-[0-9]*.src.rpm",
    "arch": "tar -xf /in/{0}-[0-9]*.src.tar.gz; cd {0}; makepkg --nodeps",
}


def released(tmp_path_factory, stack, formats, **options):
    out = tmp_path_factory.mktemp("dist")
    ran = rocsmith("release", "--stack", stack, "--format", formats, "--out", out, **options)
    assert ran.status == 0, ran.stdout + ran.stderr
    yield out
    shutil.rmtree(out)


@pytest.fixture(scope="module")
def rocm_72(tmp_path_factory):
    yield from released(tmp_path_factory, "rocm-7.2", "deb,rpm,arch,source")


@pytest.fixture(scope="module")
def rocm_64(tmp_path_factory):
    yield from released(tmp_path_factory, "rocm-6.4", "deb,rpm,arch,source")


def ask(services, out, script):
    sandbox = services.sandboxes.tool("packaging").bind(out, "/in")
    return sandbox.run(["sh", "-euc", script], cwd="/in").check(script)


def test_users_text_stays_text_in_every_format(demo, services):
    for query in (
        "dpkg-deb -f rocsmith-rocm-7.2_*.deb Description",
        "rpm -qp --qf '%{SUMMARY}' rocsmith-rocm-7.2-1*.x86_64.rpm",
        "rpm -qp --qf '%{SUMMARY}' rocsmith-demo-*.src.rpm",
        "bsdtar -xOf rocsmith-rocm-7.2-1*.pkg.tar.zst .PKGINFO",
        "bsdtar -xOf rocsmith-demo-*.src.tar.gz '*/.SRCINFO'",
    ):
        assert demo.odd in ask(services, demo.out, query)


def test_the_stacks_source_rpm_rebuilds_the_releases_targets(demo, services):
    spec = ask(services, demo.out, "bsdtar -xOf rocsmith-rocm-7.2-1*.src.rpm '*.spec'")
    assert "rocsmith release --stack rocm-7.2 --gfx gfx1102,gfx90a --format rpm" in spec


def test_the_stacks_source_rpm_has_the_licences_of_its_recipes(demo, services):
    query = "rpm -qp --qf '%{LICENSE}' rocsmith-rocm-7.2-1*.src.rpm 2>/dev/null"
    assert ask(services, demo.out, query) == "MIT AND Zlib"


@pytest.mark.parametrize("name", ["other", "demo"])
def test_source_and_binary_packages_agree_with_each_other(services, tmp_path, name):
    """A stack may have the name of one of its recipes."""
    out = release_demo(tmp_path / "project", tmp_path / "out", name=name, prefix="/usr")
    debs = {path.name.partition("_")[0] for path in out.glob("*.deb")}
    sources = sorted(out.glob("*.debian.tar.xz"))
    for source in sources:
        control = ask(services, out, f"tar -xOf {source.name} debian/control")
        (binary,) = (stanza for stanza in Deb822.iter_paragraphs(control) if "Package" in stanza)
        assert binary["Package"] not in {*debs, *binary["Conflicts"].split(", ")}
    named = set(ask(services, out, "rpm -qp --qf '%{SOURCERPM} ' *.x86_64.rpm 2>/dev/null").split())
    assert len(sources) == 2
    assert len(named) == 1
    assert named < {path.name for path in out.glob("*.src.rpm")}

    trees = {
        path.name.partition("_")[0]: packages.unpack(services.cache, services.sandboxes, path)
        for path in out.glob("*.deb")
    }
    for package, tree in trees.items():
        notice = (tree / f"usr/share/doc/{package}/copyright").read_text()
        folder, holder = re.search(r"\n/(\S+) of the package (\S+),", notice).groups()
        for heading in re.findall(r"(?m)^== ([\w-]+)", notice):
            assert any((trees[holder] / folder / heading).iterdir())
        assert "\n== " in notice


def test_vendored_libraries_are_neither_required_nor_provided(demo, services):
    texts = [
        ask(services, demo.out, script)
        for script in (
            "for p in *.deb; do dpkg-deb -f $p Depends Provides; done",
            "rpm -qp --requires --provides *.x86_64.rpm",
            "for p in *.zst; do bsdtar -xOf $p .PKGINFO | grep -E '^(depend|provides)'; done",
        )
    ]
    for text, system in zip(
        texts, ("libc6 (>= 2.34)", "libc.so.6(GLIBC_2.34)", "glibc>=2.34"), strict=True
    ):
        assert system in text
        assert "libdemo" not in text
        # Provided by the common package, and required by the three others.
        assert len(re.findall(r"rocsmith-rocm-7\.2-build-\w+", text)) == 4


@matrix
@pytest.mark.parametrize("pattern", ["*.deb", "*.x86_64.rpm", "*.pkg.tar.zst"])
def test_every_format_keeps_device_code_and_names_what_it_vendors(
    rocm_72, services, inputs, pattern
):
    trees = [
        Tree(packages.unpack(services.cache, services.sandboxes, path)).top
        for path in rocm_72.glob(pattern)
    ]
    code = [path for tree in trees for path in tree.rglob("*.hsaco")]
    assert code
    assert not any(map(code_objects.is_stripped, code))
    notice = max(
        (p.read_text() for tree in trees for p in tree.glob("usr/share/*/*/copyright")), key=len
    )
    texts = {path.name for tree in trees for path in tree.glob("opt/**/share/doc/**/*")}
    assert {"GPL-3", "Apache-2.0"} <= texts
    for package in (source for name in inputs.spec.recipes for source in inputs.lock.sources(name)):
        assert f"{package.name}.copyright" in texts
        origin = f"From: Debian's source package {package.source} {package.source_version}"
        assert f"{package.name} {package.version}\n  {origin}" in notice


def lint(services, checkers, out, script, root="linters"):
    with services.cache.scratch() as work:
        sandbox = (
            services.sandboxes.tools(checkers.packages_of(root))
            .bind(out, "/in")
            .bind(work, "/job", writable=True)
        )
        sandbox = sandbox.setting({"TMPDIR": "/job", "DEB_VENDOR": "debian"})
        return sandbox.run(["sh", "-c", script], cwd="/in")


@matrix
@pytest.mark.parametrize("stack", ["rocm_72", "rocm_64"])
@pytest.mark.parametrize(
    "script",
    ["lintian --fail-on error *.deb *.dsc", "rpmlint -r *.rpmlintrc *.rpm"],
    ids=["lintian", "rpmlint"],
)
def test_the_linters_find_no_error(request, services, checkers, stack, script):
    done = lint(services, checkers, request.getfixturevalue(stack), script)
    assert done.status == 0, done.tail
    assert re.findall(r".*\bE: .*", done.output) == [], done.tail


@matrix
def test_the_linters_do_find_what_is_not_overridden(demo, services, checkers):
    out = demo.release("plain", overrides={})
    for script in ("lintian --fail-on error *.deb", "rpmlint *.x86_64.rpm"):
        done = lint(services, checkers, out, script)
        assert done.status != 0
        assert "dir-or-file-in-opt" in done.output


@pytest.fixture
def rebuild(services, checkers, scratch):
    """Gives the files of the package that a maintainer's own tools build from a source package."""

    def run(out, kind, name):
        sandbox = services.sandboxes.sandbox(base_root(services, checkers, "maintainer")).bind(
            out, "/in"
        )
        sandbox = sandbox.bind(scratch, "/job", writable=True).setting(
            {"FAKEROOTDONTTRYCHOWN": "1"}
        )
        sandbox.run(["sh", "-euc", REBUILD[kind].format(name)], cwd="/job").check(
            f"Rebuilding {name}"
        )
        made = [path for path in scratch.rglob(f"{name}[_-][0-9]*") if packages.is_package(path)]
        (package,) = (path for path in made if not path.name.endswith(".src.rpm"))
        return packages.unpack(services.cache, services.sandboxes, package)

    return run


@matrix
@pytest.mark.parametrize("kind", REBUILD)
def test_the_kernels_rebuild_with_no_rocsmith(rocm_72, rebuild, project, kind):
    files = sorted(
        (rebuild(rocm_72, kind, "rocsmith-kernels") / "usr/share/rocsmith").rglob("*.hsaco")
    )
    codes = [code_objects.in_file(path, project.targets.by_elf_machine) for path in files]
    assert sorted(str(code) for (code,) in codes) == ["gfx11-generic"] * 2 + ["gfx1102"] * 2
    assert not any(map(code_objects.is_stripped, files))


@matrix
@pytest.mark.parametrize("kind", REBUILD)
def test_the_model_reader_rebuilds_with_no_rocsmith(rocm_64, rebuild, services, checkers, kind):
    tree = rebuild(rocm_64, kind, "rocsmith-model-reader")
    models = packages.unpack(
        services.cache, services.sandboxes, next(rocm_64.glob("rocsmith-rocm-6.4_*.deb"))
    )
    sandbox = services.sandboxes.sandbox(base_root(services, checkers, "maintainer"))
    sandbox = sandbox.bind(tree, "/new").bind(models / "usr/share/miopen/db", "/db")
    done = sandbox.run(["/new/usr/bin/rocsmith-model-reader", "gfx90a.tn.model"], cwd="/db")
    assert done.output == "ok gfx90a.tn.model: 1 test vectors\n"
    assert "Boost Software License" in next(tree.rglob("copyright")).read_text()


@matrix
@pytest.mark.parametrize("kind", REBUILD)
def test_a_source_package_carries_the_patched_recipe_that_it_requires(demo, rebuild, kind):
    tree = rebuild(demo.out, kind, "rocsmith-user")
    assert sorted(path.name for path in (tree / "usr/share/user").iterdir()) == [
        "gfx1102",
        "gfx90a",
    ]
    assert not list(tree.rglob("libdemo*"))


@matrix
@pytest.mark.parametrize(
    ("kind", "folder"), [("deb", "lib/x86_64-linux-gnu"), ("rpm", "lib64"), ("arch", "lib")]
)
def test_a_cmake_library_rebuilds_patched_in_the_distributions_folder(demo, rebuild, kind, folder):
    tree = rebuild(demo.out, kind, "rocsmith-demo")
    assert b"\0cos\0" in (tree / "usr" / folder / "libdemo.so.1").read_bytes()
    assert (tree / "usr/share/demo/a %b [c]'.txt").exists()
