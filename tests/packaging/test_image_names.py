from pathlib import Path

import pytest

from rocsmith.errors import UsageError
from rocsmith.packaging.images.oci import full_name
from rocsmith.packaging.images.registry import references


@pytest.mark.parametrize(
    ("given", "full"),
    [
        ("rocsmith/runtime:7.2", "docker.io/rocsmith/runtime:7.2"),
        ("mine:1.0", "docker.io/library/mine:1.0"),
        ("docker.io/mine:1", "docker.io/library/mine:1"),
        ("docker.io/team/mine:1", "docker.io/team/mine:1"),
        ("localhost/mine:1", "localhost/mine:1"),
        ("build:5000/mine:1", "build:5000/mine:1"),
        ("images.example.org/team/mine:1", "images.example.org/team/mine:1"),
    ],
)
def test_an_image_is_named_as_containerd_looks_it_up(given, full):
    assert full_name(given) == full


@pytest.mark.parametrize("name", ["me:secret@example.org/rocm", "localhost:70000/rocm", "Rocm"])
def test_a_bad_name_is_refused_without_its_login(name):
    with pytest.raises(UsageError, match="is no image name") as caught:
        references(name, [Path("runtime.tar")])
    assert "secret" not in caught.value.message
