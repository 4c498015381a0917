import uuid
from dataclasses import replace

import pytest
from debian.deb822 import Deb822

from rocsmith.errors import BuildError
from rocsmith.formats.tree import Tree, content_digest
from rocsmith.packaging.bundle import Bundle, PackageMetadata
from rocsmith.packaging.deb import write_deb
from rocsmith.packaging.depends import debian_depends, outside_needs
from rocsmith.packaging.stack_packages import check_links
from rocsmith.subjects.installed import install_over
from tests.stacks import base_root
from tests.support import PREFIX


def control(inputs, deb):
    done = inputs.sandbox("tools").bind(deb, "/a.deb").run(["dpkg-deb", "--field", "/a.deb"])
    return Deb822(done.check("dpkg-deb"))


def test_the_common_package_needs_only_the_c_and_cxx_runtimes(inputs, packaged):
    depends = control(inputs, inputs.deb(packaged.common))["Depends"].split(", ")
    assert [each.split()[0] for each in depends] == ["libc6", "libgcc-s1", "libstdc++6"]
    assert depends[0] == "libc6 (>= 2.38)"


def test_a_library_that_needs_a_newer_glibc_than_the_base_is_refused(inputs, services, tmp_path):
    (sid,) = (each for each in inputs.lock.root("build") if each.name == "libtinfo6")
    needs = outside_needs(*services.roots.unpacked(inputs.lock.dated([sid])), [])
    with pytest.raises(BuildError, match=r"needs GLIBC_2\.4\d of libc\.so\.6"):
        debian_depends(needs, base_root(services, inputs.lock))


def test_a_link_to_nothing_is_refused(breakable):
    check_links(breakable.tree, PREFIX)
    (breakable.tree.host(PREFIX) / "shell").symlink_to("/bin/sh")
    with pytest.raises(BuildError, match="shell links to /bin/sh"):
        check_links(breakable.tree, PREFIX)


def test_apt_refuses_a_target_package_beside_another_build(inputs, services, scratch):
    def deb(bundle):
        about = (inputs.base, PackageMetadata.of(inputs.spec.release), bundle)
        (folder := scratch / f"{bundle.name}-{bundle.key}").mkdir(exist_ok=True)
        write_deb(folder, services.cache, services.sandboxes, *about)
        return next(folder.iterdir())

    (scratch / "files").mkdir()
    common = Bundle("demo", "Depends: $(x)", "A.\nDepends: x", scratch / "files", uuid.uuid4().hex)
    target = replace(common, name="demo-gfx", requires=common)
    assert "Depends" not in control(inputs, deb(common))
    for name in ("same", "other", "both", "refused"):
        (scratch / name).mkdir()
    inputs.install([deb(common)], scratch / "same")
    before = content_digest(scratch / "same")
    install_over(scratch / "both", services.sandboxes, Tree(scratch / "same"), [deb(target)])
    assert Tree(scratch / "both").exists("/var/lib/dpkg/info/demo-gfx.list")
    assert content_digest(scratch / "same") == before
    inputs.install([deb(replace(common, key="0"))], scratch / "other")
    with pytest.raises(BuildError, match="Depends: demo-build-"):
        install_over(
            scratch / "refused", services.sandboxes, Tree(scratch / "other"), [deb(target)]
        )
