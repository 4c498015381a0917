"""Which libraries a command's cases have used."""

import posixpath
from collections.abc import Sequence

from rocsmith.check.audit.survey import coverage_of
from rocsmith.device.virtual import TOP
from rocsmith.formats.tree import Tree
from rocsmith.results.cases import Case
from rocsmith.results.coverage import Coverage


def used_by(cases: Sequence[Case], files: Tree) -> tuple[Coverage, ...]:
    """Describe the libraries that some cases loaded, or that launched their kernels."""
    launchers = {path for case in cases for path in case.launchers}
    paths = sorted({path for case in cases for path in case.libraries}, key=posixpath.basename)
    return tuple(
        coverage_of(files, path, "launched" if path in launchers else "loaded")
        for path in paths
        if not path.startswith(f"{TOP}/")
    )
