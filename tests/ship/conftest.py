import os
import subprocess
import tempfile
from types import SimpleNamespace

import pytest

from rocsmith.spec.project import copy_bundled
from tests.support import add_recipe, rocsmith, set_release, tar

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


def release_demo(folder, out, **keys):
    """A stack that builds in seconds: one library, and one file for each target."""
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
        add_recipe(folder, "user", requires=["demo"], build=build, files=files)
    keys = {
        "version": "1.0~rc1",
        "revision": 1,
        "summary": ODD,
        "prefix": "/opt/rocsmith/demo",
    } | keys
    set_release(folder, "rocm-7.2", recipes=["user"], workloads=[], image=None, images=[], **keys)
    options = ("--gfx", "gfx90a,gfx1102", "--format", "deb,rpm,arch,source", "--out", out, "--json")
    ran = rocsmith("release", *options, cwd=folder)
    assert ran.status == 0, ran.stderr + ran.stdout
    return out


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")

    def release(name, **keys):
        return release_demo(folder / "project", folder / name, **keys)

    return SimpleNamespace(out=release("first"), release=release, odd=ODD)


@pytest.fixture(scope="session")
def key():
    """A new key, in a keyring of its own and in a file."""
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"GNUPGHOME": home}
        gpg = ["gpg", "--batch", "--passphrase", ""]
        name, file = "test <test@example.org>", f"{home}/secret.asc"
        subprocess.run([*gpg, "--quick-generate-key", name, "ed25519"], env=env, check=True)
        subprocess.run([*gpg, "--armor", "-o", file, "--export-secret-keys"], env=env, check=True)
        yield SimpleNamespace(name="test@example.org", file=file, env={"GNUPGHOME": home})
        subprocess.run(["gpgconf", "--kill", "all"], env=env, check=True)
