import gzip
import io
import shutil
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocsmith.check.bisect import smallest
from rocsmith.lock import model
from tests.lock.archive import Archive
from tests.support import TOP, deb, rocsmith

NAMES = [f"part-{number:02}" for number in range(18)]
STACK = f"""\
name: demo
suites:
  sid: {{accept_expired: true}}
  local: {{keyring: key.asc}}
roots:
  main: {{suites: [sid, local], packages: [dash, hipcc, libmiopen1, {", ".join(NAMES)}]}}
"""
CONV = "MIOpenDriver conv -n 32 -c 4 -H 32 -W 32 -k 32 -y 3 -x 3 -F 1"


@given(st.sets(st.sampled_from(NAMES), min_size=1, max_size=3))
def test_the_search_finds_all_that_it_takes_and_no_more(guilty):
    tried = set()

    def fails(moved):
        tried.add(moved)
        return guilty <= moved

    assert smallest(frozenset(NAMES), frozenset, fails) == guilty
    assert len(tried) <= 6 * len(guilty)


def test_a_package_is_not_blamed_for_one_that_it_needs():
    def complete(asked):
        return frozenset({*asked, "z"} if "a" in asked else asked)

    assert smallest(frozenset("abz"), complete, lambda moved: "z" in moved) == {"z"}
    assert smallest(frozenset("abz"), complete, lambda moved: "a" in moved) == {"a", "z"}


@pytest.mark.matrix
def test_the_faulty_one_among_many_is_named_and_its_pin_holds(inputs_64, own_project, tmp_path):
    services, lock, extends = inputs_64.services, inputs_64.lock, inputs_64.spec.release.extends
    (models,) = services.roots.unpacked(lock.dated(lock.sources("miopen-models")))
    keras_2 = [
        (f"usr/lib/share/miopen/db/{file.stem}", gzip.decompress(file.read_bytes()))
        for file in models.rglob("gfx908*.tn.model.gz")
    ]
    archive, sid = Archive(tmp_path / "mirror"), lock.suites["sid"]
    services.roots.root(lock, "test")
    for file in (sid.release, sid.packages):
        (archive.folder / file.path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(services.store.verified(file, sid.moment), archive.folder / file.path)
    (own_project / "key.asc").write_text(archive.public_key)
    (stack := own_project / "recipes/stacks/demo.yaml").write_text(STACK)
    (tmp_path / "conv.txt").write_text(CONV)

    def run(*arguments):
        return rocsmith(*arguments, f"--mirror={archive.folder}", "--json", cwd=own_project)

    def locked(version, *update):
        packages = dict.fromkeys((f"{name} {version}" for name in NAMES), "")
        packages[f"part-03 {version}"] = f"Depends: part-16 (= {version})"
        packages[f"part-12 {version}"] = "Source: part-11"
        files = {f"part-00 {version}": [(k[1:], v) for k, v in extends.links.items()]}
        date = datetime(2025, version, 1, tzinfo=UTC)
        archive.publish("local", packages, date, files=files | {"part-12 2": keras_2})
        assert run("lock", "--stack=demo", *update).status == 0
        return shutil.copy(own_project / "lockfiles/demo.lock", tmp_path / f"{version}.lock")

    good, bad = locked(1), locked(2, "--update=local")
    options = ["--gfx=gfx1102", f"--workload={tmp_path / 'conv.txt'}"]
    options += [f"--env={name}={value}" for name, value in extends.environment.items()]
    ran = run("bisect", good, bad, *options)
    assert ran.status == 0, ran.stderr
    assert ran.json["culprits"] == [
        {"source": "part-11", "packages": ["part-11", "part-12"], "good": "1", "bad": "2"}
    ]
    assert ran.codes == ["model-reader-mismatch"]
    assert ran.json["changed"] == 17
    moved = [set(trial["moved"]) for trial in ran.json["trials"]]
    assert len(moved) <= 8
    assert all(("part-03" in changes) == ("part-16" in changes) for changes in moved)

    stack.write_text(STACK + ran.json["pins"]["stack"])
    assert run("lock", "--stack=demo").status == 0
    held = model.read(own_project / "lockfiles/demo.lock").root("main")
    assert [package.name for package in held if package.version == "1"] == ["part-11", "part-12"]
    cured = run("bisect", good, own_project / "lockfiles/demo.lock", *options)
    assert cured.status == 2
    assert "no workload fails with the bad lock" in cured.stderr


@pytest.mark.matrix
def test_a_stacks_own_recipes_are_bisected(inputs, tmp_path):
    lock, bad = inputs.lock, tmp_path / "bad.lock"
    old = next(
        package for package in lock.sources("system-libraries") if package.name == "libsqlite3-0"
    )
    (files,) = inputs.services.roots.unpacked(
        lock.dated([next(p for p in lock.sources("system-libraries") if p.name == "zlib1g")])
    )
    wrong = (
        "usr/lib/x86_64-linux-gnu/libsqlite3.so.0",
        next(files.rglob("libz.so.1.*")).read_bytes(),
    )
    data = deb("Package: libsqlite3-0\nVersion: 99\n", [wrong])
    new = {"sha256": inputs.services.store.add(io.BytesIO(data)).name, "size": len(data)}
    new = old.model_copy(update=new | {"version": "99", "source_version": "99"})
    packages = {key: new if package == old else package for key, package in lock.packages.items()}
    bad.write_text(lock.model_copy(update={"packages": packages}).text())
    ran = rocsmith("bisect", TOP / "lockfiles/rocm-7.2.lock", bad, "--workload=numerics-conv")
    assert ran.status == 0, ran.stderr
    assert "in the recipes of rocm-7.2" in ran.stdout
    assert f"Package: libsqlite3-0\nPin: version {old.version}" in ran.stdout
