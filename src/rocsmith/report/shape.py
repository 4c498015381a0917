"""The shape of report.json, from which its JSON Schema is made. A test holds real reports to it."""

from typing import Literal

from pydantic import BaseModel, Field

from rocsmith.findings import Finding
from rocsmith.results.cases import Case
from rocsmith.results.coverage import Coverage
from rocsmith.results.sections import Artifact, CardSupport, PlannedBuild, RecipeVersion, Slimmed
from rocsmith.spec.recipe import Limit
from rocsmith.spec.workloads import Workload


class ReportTarget(BaseModel):
    name: str
    id: str = Field(description="The name with its sramecc and xnack settings.")
    wave: int
    compute_units: int | None
    products: list[str]
    database: str | None = Field(description="The stem of MIOpen's database files for this card.")


class ReportRepair(BaseModel):
    recipe: str
    cures: str = Field(description="The code of a finding.")
    why: str
    targets: list[str]


class ReportError(BaseModel):
    message: str


class ReportSizes(BaseModel):
    before: int
    after: int


class ReportFile(BaseModel):
    """report.json of rocsmith. Later versions may add keys, so readers must ignore unknown ones."""

    version: Literal[1] = Field(alias="schema")
    subject: str
    status: Literal["pass", "fail", "not-run", "error"]
    evidence: list[str] = Field(description="What was run and what was not, as sentences.")
    findings: list[Finding] = Field(description="The most likely cause comes first.")
    cases: list[Case] = Field(description="Each case's log is a path below the report's folder.")
    workloads: list[Workload]
    targets: list[ReportTarget]
    builds: list[PlannedBuild]
    components: list[RecipeVersion] = Field([], description="From release: the recipes.")
    repairs: list[ReportRepair]
    limits: list[Limit]
    libraries: list[Coverage]
    cards: list[CardSupport] = Field(
        [], description="From audit: the libraries that stop each card."
    )
    unjudged: list[str] = Field([], description="Files that could not be read.")
    packages: list[str] = Field([], description="What apt took for --base debian:SUITE.")
    artifacts: list[Artifact]
    error: ReportError | None = Field(None, description="Why the command stopped before a verdict.")
    changes: dict[str, list[str]] | None = Field(None, description="What differs from --baseline.")
    sizes: ReportSizes | None = Field(None, description="From slim: bytes of files, unpacked.")
    slimmed: Slimmed | None = None
