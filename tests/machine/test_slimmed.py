"""A slimmed file on a machine that lists a card of a dropped target first."""

import shutil

import pytest

from rocsmith import Rocsmith
from rocsmith.slim.selection import Selection
from tests.support import errors


@pytest.fixture
def slim(programs, debians, scratch):
    (scratch / "app/bin").mkdir(parents=True)
    shutil.copy(programs / "cards", scratch / "app/bin")
    options = {"gfx": "gfx1102", "base": debians.tree.top, "cwd": scratch, "out": scratch / "out"}
    return lambda card: Rocsmith().slim(
        scratch / "app", ["app/bin/cards", "unchecked", card], **options
    )


def test_it_works_where_the_original_did_and_claims_no_dropped_target(slim, debians, scratch):
    result = slim("last")
    assert {case.workload: case.status for case in result.cases} == {
        "cards": "pass",
        "cards-behind-gfx1030": "pass",
    }
    audited = Rocsmith().audit(scratch / "out", base=debians.tree.top, gfx="gfx1030")
    assert errors(audited.findings) == {"code-object-missing-for-target"}


def test_the_proof_refuses_a_copy_with_no_placeholders(slim, scratch, monkeypatch):
    monkeypatch.setattr(Selection, "placeholder_for", lambda *_: b"")
    assert errors(slim("last").findings) == {
        "code-object-missing-for-target",
        "other-gpu-breaks-program",
        "slim-changed-behaviour",
    }
    assert not (scratch / "out").exists()


@pytest.mark.matrix
def test_a_command_that_would_use_the_dropped_card_is_told_so(slim):
    result = slim("first")
    assert result.status == "pass"
    assert "slim-other-card-used" in {found.code for found in result.findings}


@pytest.mark.matrix
def test_slimmed_rocblas_works_behind_an_apu(services, inputs, scratch):
    """Debian's HIP gives a gfx1036 the code of gfx1030, so the original works there."""
    upstream, api = services.roots.root(inputs.lock, "upstream").top, Rocsmith()
    api.slim(upstream, gfx="gfx1102", out=scratch / "out", no_proof=True)
    result = api.smoke(scratch / "out", gfx="gfx1102", beside="gfx1036", workloads=["gemm"])
    assert result.status == "pass"
    assert result.cases[0].evidence == "executed"
