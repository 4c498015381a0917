"""The real apt, dnf and pacman, each in a root of its own with one repository at /mnt."""

import re
import shutil

from rocsmith.formats import elf
from rocsmith.formats.archives import unpack_tar
from rocsmith.formats.tree import Tree, walk
from rocsmith.subjects.installed import base_archive

SYSTEM = ("libc.so.6", "libm.so.6", "ld-linux-x86-64.so.2", "libgcc_s.so.1", "libstdc++.so.6")


class Manager:
    def __init__(self, services, root, repo):
        self.root, self.tree = root, Tree(root)
        (root / "mnt").mkdir(exist_ok=True)
        self.sandbox = services.sandboxes.sandbox(self.tree).as_owner().bind(repo, "/mnt")
        self.sandbox = self.sandbox.setting({"PYTHONDONTWRITEBYTECODE": "1"})

    def attempt(self, script):
        return self.sandbox.run(["sh", "-euc", script])

    def run(self, script):
        return self.attempt(script).check(script)

    def files(self):
        """All but the package manager's own state."""
        return {
            path
            for top in ("opt", "usr")
            if (self.root / top).exists()
            for path in walk(self.root / top)
        }


class Apt(Manager):
    get = (
        "apt-get -y -oAPT::Sandbox::User=root -oDpkg::Use-Pty=0 -oDpkg::Options::=--force-unsafe-io"
    )
    refresh = f"{get} update --error-on=any"
    install, upgrade, remove = f"{get} install", f"{get} upgrade", f"{get} purge"
    versions = "dpkg-query -W | grep rocsmith"
    index = "apt/dists/rocsmith/InRelease"

    def __init__(self, inputs, _checkers, root, repo):
        root.mkdir()
        unpack_tar(
            base_archive(inputs.services.cache, inputs.services.sandboxes, inputs.base), root
        )
        super().__init__(inputs.services, root, repo)
        line = "deb [signed-by=/mnt/key.asc] file:/mnt/apt rocsmith main\n"
        (root / "etc/apt/sources.list").write_text(line)


class _Foreign(Manager):
    """Debian with another package manager, which is told what the system's libraries provide."""

    def __init__(self, inputs, checkers, root, repo):
        shutil.copytree(inputs.services.roots.root(checkers, "installers").top, root, symlinks=True)
        for folder in ("opt", "var/tmp"):
            (root / folder).mkdir(exist_ok=True, parents=True)
        (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
        (root / "etc/group").write_text("root:x:0:\n")
        super().__init__(inputs.services, root, repo)
        self.libraries = [f"/usr/lib/x86_64-linux-gnu/{name}" for name in SYSTEM]
        self.configure()


class Dnf(_Foreign):
    dnf = "dnf -y --releasever=1"
    refresh = f"{dnf} --refresh makecache"
    install, upgrade, remove = f"{dnf} install", f"{dnf} upgrade", f"{dnf} remove"
    versions = "rpm -qa 'rocsmith*'"
    index = "dnf/repodata/repomd.xml"

    def configure(self):
        # Fedora's filesystem package has the second.
        for folder in ("etc/yum.repos.d", "usr/share/licenses"):
            (self.root / folder).mkdir(exist_ok=True)
        (self.root / "etc/yum.repos.d/rocsmith.repo").write_text(
            "[rocsmith]\nbaseurl=file:///mnt/dnf\ngpgkey=file:///mnt/key.asc\n"
            "gpgcheck=1\nrepo_gpgcheck=1\nskip_if_unavailable=0\n"
        )
        provides = self.run(f"/usr/lib/rpm/elfdeps --provides {' '.join(self.libraries)}").split()
        tags = "Name: system\nVersion: 1\nRelease: 1\nSummary: s\nLicense: MIT\n"
        tags += "".join(f"Provides: {name}\n" for name in provides)
        (self.root / "system.spec").write_text(f"{tags}%description\n%files\n")
        self.run("rpmbuild -D '_rpmdir /tmp' -bb system.spec; rpm -i /tmp/*/system-*.rpm")


class Pacman(_Foreign):
    pacman = "pacman --noconfirm --config /pacman.conf"
    refresh, remove = f"{pacman} -Syy", f"{pacman} -Rc"
    versions = f"{pacman} -Q || true"
    index = "pacman/rocsmith.db"

    def configure(self):
        (self.root / "pacman.conf").write_text(
            "[options]\nArchitecture = x86_64\nGPGDir = /keys\nDBPath = /db\nCacheDir = /var/tmp\n"
            "[rocsmith]\nSigLevel = Required\nServer = file:///mnt/pacman\n"
        )
        self.run("""
            mkdir -m700 /keys /db; export GNUPGHOME=/keys; touch /keys/pubring.gpg
            gpg --no-autostart --import /mnt/key.asc || true
            echo "$(gpg --with-colons -k | grep ^fpr | cut -d: -f10):6:" |
                gpg --import-ownertrust""")
        versions = elf.dynamic(self.tree.host(self.libraries[0])).versions
        glibc = max(
            int(version[8:]) for version in versions if re.fullmatch(r"GLIBC_2\.\d+", version)
        )
        assumed = f"--assume-installed glibc=2.{glibc} --assume-installed gcc-libs"
        self.install, self.upgrade = f"{self.pacman} -S {assumed}", f"{self.pacman} -Su {assumed}"


MANAGERS = {"apt": Apt, "dnf": Dnf, "pacman": Pacman}
