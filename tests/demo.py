"""A stack that builds in seconds: one library, and one file for each target."""

from rocsmith.spec.project import copy_bundled
from tests.support import add_recipe, set_release, tar

ODD = """It's $(touch /out/x) `x` %(touch /out/x) %{name} ${misc:Depends} "so" \\"""
LIBRARY = """
cmake_minimum_required(VERSION 3.16)
project(demo C)
add_library(demo SHARED demo.c)
set_target_properties(demo PROPERTIES SOVERSION 1)
target_link_libraries(demo m)
install(TARGETS demo)
install(FILES demo.c DESTINATION share/demo RENAME "a %b [c]'.txt")
"""


def write_demo(folder, **keys):
    if not folder.exists():
        copy_bundled(folder)
        members = {
            "CMakeLists.txt": LIBRARY,
            "demo.c": "#include <math.h>\ndouble demo(double x) { return sin(x); }\n",
            "COPYING": "The terms of demo.\n",
        }
        add_recipe(
            folder,
            "demo",
            summary=ODD,
            source={
                "archives": [{"name": "demo", "file": "demo.tar.xz"}],
                "patches": ["cos.patch"],
            },
            build={
                "root": "tools",
                "cmake": {"options": {"CMAKE_C_FLAGS": "-s -DUNUSED='a b'"}},
                "needs": {"deb": ["cmake"]},
            },
            files={
                "common": ["usr/lib/x86_64-linux-gnu/*.so.*", "usr/share"],
                "development": ["usr/lib/*/*.so"],
            },
        )
        archive = tar([(f"demo-1/{name}", text.encode()) for name, text in members.items()])
        (folder / "recipes/demo/demo.tar.xz").write_bytes(archive)
        line = "double demo(double x) { return sin(x); }"
        patch = f"--- a/demo.c\n+++ b/demo.c\n@@ -2 +2 @@\n-{line}\n+{line.replace('sin', 'cos')}\n"
        (folder / "recipes/demo/cos.patch").write_text(patch)
        script = """
            mkdir -p $DESTDIR/usr/share/user; cd $DESTDIR/usr/share/user
            echo 'double demo(double); int main() { return demo(0) != 1; }' |
                gcc -s -xc - -ldemo -o $GFX
            touch $GFX.left-out"""
        build = {"root": "tools", "per_target": True, "script": script, "needs": {"deb": []}}
        files = {"target": [{"match": "usr/share/user/{gfx}*", "exclude": ["*.left-out"]}]}
        add_recipe(folder, "user", license="Zlib", requires=["demo"], build=build, files=files)
    keys = {
        "version": "1.0~rc1",
        "revision": 1,
        "summary": ODD,
        "prefix": "/opt/rocsmith/demo",
        "image": None,
    } | keys
    set_release(folder, "rocm-7.2", recipes=["user"], workloads=[], images=[], **keys)
    return folder
