"""The Python API: the class Rocsmith, its results and its errors."""

from rocsmith.api.commands import Rocsmith
from rocsmith.api.results import Downloads, Plan
from rocsmith.apps.describing.description import Guess
from rocsmith.apps.starting import ProjectFiles
from rocsmith.check.bisect import Bisection
from rocsmith.check.doctor import MachineCheck
from rocsmith.errors import BuildError, MachineError, RocsmithError, UsageError
from rocsmith.findings import Finding
from rocsmith.progress import Listener
from rocsmith.release.destinations import Publication
from rocsmith.release.locking import LockUpdate
from rocsmith.release.verifying import Verification
from rocsmith.results.cases import Case
from rocsmith.results.result import Result
from rocsmith.results.rows import Row
from rocsmith.results.sections import Artifact
from rocsmith.spec.targets import Target
from rocsmith.triage.reading import Triage

__all__ = [
    "Artifact",
    "Bisection",
    "BuildError",
    "Case",
    "Downloads",
    "Finding",
    "Guess",
    "Listener",
    "LockUpdate",
    "MachineCheck",
    "MachineError",
    "Plan",
    "ProjectFiles",
    "Publication",
    "Result",
    "Rocsmith",
    "RocsmithError",
    "Row",
    "Target",
    "Triage",
    "UsageError",
    "Verification",
]
