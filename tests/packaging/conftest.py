import os
import subprocess
import tempfile
from types import SimpleNamespace

import pytest

from tests.demo import ODD, write_demo
from tests.support import rocsmith


def release_demo(folder, out, **keys):
    write_demo(folder, **keys)
    options = ("--gfx", "gfx90a,gfx1102", "--format", "deb,rpm,arch,source", "--out", out, "--json")
    ran = rocsmith("release", *options, cwd=folder)
    assert ran.status == 0, ran.stderr + ran.stdout
    return out


@pytest.fixture(scope="session")
def demo(services, tmp_path_factory):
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
