"""rocsmith's code is not in the key of a compiled result, so `compiling.FORMAT` must stand for it.

If a test here fails, decide whether a recipe could now install other files than before. If so,
raise FORMAT and add entries under the new number. If not, replace the digest in CODE.
"""

import ast
import uuid

from rocsmith.build.compiling import FORMAT
from rocsmith.hashing import digest
from rocsmith.knowledge import PACKAGE
from rocsmith.spec.project import Project
from tests.stacks import StackUnderTest
from tests.support import add_recipe, set_release, tar

DRIVERS = ("compiling.py", "directory.py", "requirements.py", "sources.py")
CODE = {2: "71dc30b763a65f512afe"}

LOOK_AROUND = r"""
mkdir -p $DESTDIR/usr; exec >$DESTDIR/usr/$GFX
echo "$(id -u):$(id -g) $(uname -n) $(umask) $0 $- $PWD"
env -u JOBS -u SOURCE_DATE_EPOCH -u PWD -u OLDPWD -u SHLVL -u _ | sort
for path in $(du -a /src /required /build /dest | cut -f2 | sort); do stat -c '%n %A' $path; done
for path in lib/note lib/kept recipes/high/tool; do
  time=$(stat -c %Y $path); test $time != $SOURCE_DATE_EPOCH || time=epoch; echo $path $time
done
for path in / /build /dest /required /src /tmp /usr; do test ! -w $path || echo writes $path; done
cat lib/note /usr/include/elf.h
"""
SEEN = {
    2: """\
1000:1000 rocsmith 0022 /tmp/build.sh ue /src
BUILDDIR=/build
CMAKE_PREFIX_PATH=/required:/required/lib/x86_64-linux-gnu:/required/lib/x86_64-linux-gnu/gfx90a
CPATH=/required/include
DESTDIR=/dest
GFX=gfx90a
GFX_VARIANTS=gfx90a gfx90a:xnack- gfx90a:xnack+
HOME=/tmp/home
LC_ALL=C.UTF-8
LIBDIR=lib/x86_64-linux-gnu
LIBRARY_PATH=/required/lib/x86_64-linux-gnu/gfx90a:/required/lib/x86_64-linux-gnu
PATH=/required/bin:/usr/sbin:/usr/bin:/sbin:/bin:/tmp/alternatives
PKG_CONFIG_PATH=/required/lib/x86_64-linux-gnu/pkgconfig:/required/share/pkgconfig
PREFIX=/opt/rocsmith/rocm-7.2
REQUIRED=/required
/build drwxr-xr-x
/dest drwxr-xr-x
/dest/usr drwxr-xr-x
/dest/usr/gfx90a -rw-r--r--
/required drwxr-xr-x
/required/bin drwxr-xr-x
/required/include drwxr-xr-x
/required/include/elf.h -rw-r--r--
/required/share drwxr-xr-x
/required/share/doc drwxr-xr-x
/required/share/doc/low drwxr-xr-x
/required/share/doc/low/ORIGINS -rw-r--r--
/src drwxr-xr-x
/src/lib drwxr-xr-x
/src/lib/kept -rw-r--r--
/src/lib/link lrwxrwxrwx
/src/lib/note -rw-r--r--
/src/recipes drwxr-xr-x
/src/recipes/high drwxr-xr-x
/src/recipes/high/tool -rwxr-xr-x
lib/note epoch
lib/kept 0
recipes/high/tool epoch
writes /build
writes /dest
writes /src
writes /tmp
new
covered
""",
}


class WithoutProse(ast.NodeTransformer):
    """Drops docstrings, imports and annotations of arguments. Comments are not in the tree."""

    def visit_Expr(self, node):
        return None if isinstance(node.value, ast.Constant) else node

    def visit_Import(self, node):
        return None

    def visit_ImportFrom(self, node):
        return None

    def visit_arg(self, node):
        return ast.arg(node.arg)


def substance(source):
    """Return the kinds, names and constants in some code, in a form that suits every Python."""
    nodes = ast.walk(WithoutProse().visit(ast.parse(source)))
    words = []
    for node in nodes:
        values = (value for _, value in ast.iter_fields(node))
        words.append(
            [type(node).__name__, *(repr(v) for v in values if isinstance(v, str | bytes | int))]
        )
    return digest(words)


def test_the_code_that_drives_compiling_has_not_changed_without_a_decision():
    sources = [(PACKAGE / "build" / name).read_text() for name in DRIVERS]
    assert digest([substance(source) for source in sources]) == CODE[FORMAT]


def test_that_guard_ignores_prose_and_sees_a_change_of_substance():
    source = (PACKAGE / "build/directory.py").read_text()
    assert substance(f'"""Other words."""\n# A comment.\n{source}') == substance(source)
    assert substance(source.replace('"-eu"', '"-e"')) != substance(source)


def test_a_build_sees_what_it_has_always_seen_in_this_format(own_project, services):
    """This also covers the sandbox and the unpacking, whose code the digest leaves out."""
    header = "mkdir -p $DESTDIR/usr/include; echo covered >$DESTDIR/usr/include/elf.h"
    build = {"root": "tools", "script": header}
    add_recipe(own_project, "low", build=build, files={"development": ["usr"]})
    add_recipe(
        own_project,
        "high",
        requires=["low"],
        source={
            "archives": [{"name": "lib", "file": "lib.tar.xz"}],
            "files": ["recipes/high/tool"],
            "patches": ["fix.patch"],
        },
        build={"root": "tools", "per_target": True, "script": f"{LOOK_AROUND}# {uuid.uuid4()}"},
        files={"target": ["usr/{gfx}"]},
    )
    folder = own_project / "recipes/high"
    members = [("lib-1/note", b"old\n"), ("lib-1/kept", b""), ("lib-1/link", "note")]
    (folder / "lib.tar.xz").write_bytes(tar(members))
    (folder / "tool").write_text("#!/bin/sh\n")
    (folder / "fix.patch").write_text("--- a/note\n+++ b/note\n@@ -1 +1 @@\n-old\n+new\n")
    set_release(own_project, "rocm-7.2", recipes=["high"], workloads=[], image=None, images=[])
    built = StackUnderTest.load(services, Project(own_project), "rocm-7.2").build(["gfx90a"])
    assert (built[-1].folder / "target/gfx90a").read_text() == SEEN[FORMAT]
