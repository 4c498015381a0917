"""The pytest plugin. Every run of pytest loads it, so it imports the API only when it is used."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from rocsmith.api.gpu_fixture import GpuFixture

_FIXTURE = "rocsmith_gpu"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rocsmith", f"the fixture {_FIXTURE}")
    add = group.addoption
    add(
        "--rocsmith-subject",
        action="append",
        metavar="SUBJECT",
        help="What the tests run in. Repeatable for package files.",
    )
    add("--rocsmith-base", metavar="SUBJECT", help="What packages or a prefix are laid over.")
    add(
        "--rocsmith-gfx",
        action="append",
        metavar="LIST",
        help="Each test runs once for each of these targets.",
    )
    add(
        "--rocsmith-device",
        choices=("auto", "virtual", "cpu", "gpu"),
        default="auto",
        help="Default: auto.",
    )
    add(
        "--rocsmith-beside",
        action="append",
        metavar="LIST",
        help="More cards for the machine, which the driver lists before the one under test.",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    option = metafunc.config.option
    if _FIXTURE in metafunc.fixturenames and option.rocsmith_subject:
        from rocsmith.api.gpu_fixture import targets_to_test

        targets = targets_to_test(metafunc.config)
        metafunc.parametrize(_FIXTURE, targets, indirect=True, ids=targets)


@pytest.fixture
def rocsmith_gpu(request: pytest.FixtureRequest) -> GpuFixture:
    """Provide one target of --rocsmith-gfx, with the methods audit, smoke and run."""
    if not request.config.option.rocsmith_subject:
        pytest.skip("Nothing was run: give --rocsmith-subject and --rocsmith-gfx.")
    from rocsmith.api.gpu_fixture import GpuFixture

    return GpuFixture(request.config, request.param)
