import pickle
import uuid
from dataclasses import replace

import pytest
from debian.deb822 import Deb822

from rocsmith.errors import BuildError
from rocsmith.formats.tree import Tree, content_digest
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.deb.binary import write_deb
from rocsmith.packaging.deb.shlibdeps import system_depends
from rocsmith.packaging.depends import Need, UnresolvedError
from rocsmith.packaging.stack_packages import check_links, stack_metadata
from rocsmith.subjects.installed import install_over
from tests.support import PREFIX


def control(inputs, deb):
    done = inputs.sandbox("tools").bind(deb, "/a.deb").run(["dpkg-deb", "--field", "/a.deb"])
    return Deb822(done.check("dpkg-deb"))


def bundle_of(inputs, tree, **fields):
    usual = {"name": "demo", "summary": "Demo", "description": "A demo."}
    return Bundle(metadata=stack_metadata(inputs), tree=tree, **usual | fields)


def debians(inputs, root, name):
    """Return a bundle with the files of a package in one of the stack's roots."""
    chosen = [package for package in inputs.lock.packages_of(root) if package.name == name]
    (folder,) = inputs.services.roots.unpacked(chosen)
    return bundle_of(inputs, folder)


def depends(inputs, bundle):
    return system_depends(inputs.services.cache, inputs.services.sandboxes, inputs.base, bundle)


def test_the_common_package_needs_only_the_c_and_cxx_runtimes(inputs, packaged):
    listed = control(inputs, inputs.deb(packaged.common))["Depends"].split(", ")
    assert [dependency.split()[0] for dependency in listed] == ["libc6", "libgcc-s1", "libstdc++6"]
    assert listed[0] == "libc6 (>= 2.38)"


def test_a_library_that_needs_a_newer_glibc_than_the_base_is_refused(inputs):
    with pytest.raises(UnresolvedError, match=r"needs GLIBC_2\.4\d of libc\.so\.6"):
        depends(inputs, debians(inputs, "build", "libtinfo6"))


def test_a_library_that_is_nowhere_is_a_finding(inputs):
    with pytest.raises(UnresolvedError) as raised:
        depends(inputs, debians(inputs, "tools", "libmpc3"))
    (found,) = raised.value.findings
    assert found.code == "library-unresolved"
    assert "needs libmpfr.so.6, which neither" in found.message


def test_only_the_libraries_that_the_release_lacks_become_dependencies(inputs):
    vendored = debians(inputs, "tools", "libmpfr6")
    bundle = replace(debians(inputs, "tools", "libmpc3"), also_requires=(vendored,))
    libc, gmp = depends(inputs, bundle)
    assert libc.startswith("libc6 (>= 2.")
    assert gmp.startswith("libgmp10 (>= 2:6.")


def test_an_unresolved_library_survives_the_way_from_a_worker():
    error = UnresolvedError([Need("libgone.so.1", "", "app")])
    assert pickle.loads(pickle.dumps(error)).findings == error.findings


def test_a_link_to_nothing_is_refused(breakable):
    check_links(breakable.tree, PREFIX)
    (breakable.tree.host(PREFIX) / "shell").symlink_to("/bin/sh")
    with pytest.raises(BuildError, match="shell links to /bin/sh"):
        check_links(breakable.tree, PREFIX)


def test_apt_refuses_a_target_package_beside_another_build(inputs, services, scratch):
    def deb(bundle):
        (folder := scratch / f"{bundle.name}-{bundle.key}").mkdir(exist_ok=True)
        write_deb(folder, services.cache, services.sandboxes, inputs.base, bundle)
        return next(folder.iterdir())

    files = services.cache.text_file("demo", "A file.\n").parent
    common = bundle_of(
        inputs, files, summary="Depends: $(x)", description="A.\nDepends: x", key=uuid.uuid4().hex
    )
    others = services.cache.text_file("demo-gfx", "Another file.\n").parent
    target = bundle_of(inputs, others, name="demo-gfx", requires=common)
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
