"""The name debian:SUITE/PACKAGE,PACKAGE..."""

import pytest

from rocsmith.errors import UsageError
from rocsmith.subjects.names import DebianName, SubjectName


@pytest.mark.parametrize(
    ("word", "packages"),
    [
        ("debian:sid", ()),
        ("debian:sid/llama.cpp,g++,g++", ("g++", "llama.cpp")),
        ("debian:sid/app:amd64=1:2.0+dfsg-1~exp1", ("app=1:2.0+dfsg-1~exp1",)),
        ("debian:sid/" + ",".join(["app"] * 200), ("app",)),
    ],
    ids=["none", "several", "version", "longer than a file's name"],
)
def test_a_name_gives_its_suite_and_packages(word, packages):
    assert SubjectName.parse([word]).debian == DebianName("sid", packages)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["debian:"], "names no suite"),
        (["debian:/app"], "names no suite"),
        (["debian:../app"], "not the name of a Debian suite"),
        (["debian:sid/"], "names no package"),
        (["debian:sid/app,"], "a comma with no package"),
        (["debian:sid/app,,lib"], "a comma with no package"),
        (["debian:sid/app, lib"], "has a space"),
        (["debian:sid/app,", "lib"], "has a space"),
        (["debian:sid/app:arm64"], "only x86-64"),
        (["debian:sid/app=1,app=2"], "two versions of app"),
        (["debian:sid/--purge"], "not the name of a Debian package"),
        (["debian:sid/apt-"], "not the name of a Debian package"),
        (["debian:sid/lib*"], "not the name of a Debian package"),
    ],
)
def test_a_malformed_name_is_refused_with_its_fault(words, said):
    with pytest.raises(UsageError, match=said):
        SubjectName.parse(words)
