import pytest

from rocsmith.formats.licensing import joined_licence, main_licence

HEADER = "Format: https://www.debian.org/doc/packaging-manuals/copyright-format/1.0/\n\n"


@pytest.mark.parametrize(
    ("expressions", "joined"),
    [
        (["MIT AND Zlib", "MIT"], "MIT AND Zlib"),
        (["MIT OR Zlib", "NCSA"], "(MIT OR Zlib) AND NCSA"),
        (["MIT AND (NCSA OR Zlib)", "(MIT)"], "(NCSA OR Zlib) AND MIT"),
        (["Apache-2.0 WITH LLVM-exception AND MIT"], "Apache-2.0 WITH LLVM-exception AND MIT"),
        (["see the file, please", "MIT"], "MIT AND see the file, please"),
    ],
)
def test_licences_are_joined_with_each_term_once(expressions, joined):
    assert joined_licence(expressions) == joined


def test_the_main_licence_is_that_of_all_files(capsys):
    own = "Files: debian/*\nCopyright: A\nLicense: GPL-2+\n\nFiles: *\nLicense: Expat\n Text.\n"
    assert [main_licence(text) for text in (HEADER + own, "Plain prose.\n", "")] == [
        "Expat",
        "",
        "",
    ]
    assert capsys.readouterr().err == ""
