import zipfile

import pytest

from rocsmith.errors import UsageError
from rocsmith.formats.wheels import install_wheel

SITE = "/usr/local/lib/python3.13/dist-packages"
ABOUT = {
    "demo-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
    "demo-1.dist-info/METADATA": "Name: demo\nVersion: 1\n",
}


@pytest.fixture
def install(tmp_path):
    def install(files):
        files = ABOUT | files
        record = "".join(f"{name},,\n" for name in (*files, "demo-1.dist-info/RECORD"))
        with zipfile.ZipFile(tmp_path / "stored", "w") as wheel:
            for name, text in (files | {"demo-1.dist-info/RECORD": record}).items():
                wheel.writestr(name, text)
        (root := tmp_path / "in/root").mkdir(parents=True)
        install_wheel(tmp_path / "stored", "demo-1-py3-none-any.whl", root, SITE)
        return root

    return install


def test_each_file_goes_to_the_folder_of_its_scheme(install):
    root = install(
        {
            "demo.py": "",
            "demo-1.data/platlib/fast.py": "",
            "demo-1.data/scripts/tool": "#!python\nprint(1)\n",
            "demo-1.data/data/share/demo/table": "rows",
            "demo-1.dist-info/entry_points.txt": "[console_scripts]\ndemo = demo:main\n",
        }
    )
    assert {path.name for path in (root / SITE[1:]).iterdir()} == {
        "demo.py",
        "fast.py",
        "demo-1.dist-info",
    }
    assert (root / "usr/local/share/demo/table").read_text() == "rows"
    for script in (root / "usr/local/bin" / name for name in ("tool", "demo")):
        assert script.read_text().startswith("#!/usr/bin/python3\n")
        assert script.stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize(
    "files",
    [
        {"../" * 6 + "escaped": ""},
        {"demo-1.data/scripts/../../../../escaped": ""},
        {"demo-1.dist-info/entry_points.txt": "[console_scripts]\n../../../../escaped = a:b\n"},
        {"demo-1.data/unknown/escaped": ""},
    ],
)
def test_nothing_lands_outside_the_tree(install, tmp_path, files):
    with pytest.raises(UsageError, match="Cannot"):
        install(files)
    assert not list(tmp_path.rglob("escaped"))
