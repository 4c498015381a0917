from rocsmith.cli.common import App, Outcome, command_named
from rocsmith.cli.subjects import takes_subject
from rocsmith.pipeline.checks import audit_subject
from rocsmith.pipeline.subjects import Choice


@command_named("audit")
@takes_subject
def command(app: App, choice: Choice) -> Outcome:
    """Find what will break in a ROCm build by reading its files."""
    return Outcome.of(audit_subject(app.machine, app.project, choice))
