"""The command line. Each module is one command: parse, call, print, exit."""

import importlib
import io
import sys

import click

from rocsmith.cli.common import shared_options
from rocsmith.cli.rejections import Commands

_COMMANDS = """
    audit bisect build clean completion doctor fetch init lock merge plan prebuild precompile
    publish release run shell slim smoke targets test triage verify
"""


@click.group(
    cls=Commands,
    commands=[importlib.import_module(f"{__name__}.{name}").command for name in _COMMANDS.split()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="rocsmith")
@shared_options
def main() -> None:
    """Build, test and package the ROCm ML stack for any gfx target, with no AMD GPU.

    Exit status: 0 nothing wrong, 1 the subject or the build is at fault, 2 bad usage or input,
    3 this machine is at fault.
    """
    # Escape the characters that the terminal's encoding lacks, rather than fail on them.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
