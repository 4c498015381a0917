"""The folder of a release as a subject: the files of it that a user would install."""

import json
import re
from pathlib import Path

from rocsmith.errors import UsageError

# A release has the same files in each format, so the first format that it has is enough.
_INSTALLED = (r"\.deb$", r"(?<!\.src)\.rpm$", r"\.pkg\.tar\.\w+$", r"\.whl$")
_SYMBOLS = re.compile(r"-dbgsym_|-debug(info)?-\d")


def installed_files(folder: Path) -> tuple[Path, ...]:
    """Return a release's packages, or else its image. Any other folder has none."""
    if (artifacts := _artifacts(folder)) is None:
        _refuse_failed_release(folder)
        return ()
    names = [name for name in artifacts if not _SYMBOLS.search(name)]
    by_format = ([name for name in names if re.search(ending, name)] for ending in _INSTALLED)
    if not (chosen := next(filter(None, by_format), None)):
        chosen = [name for name, kind in artifacts.items() if kind == "oci"]
        if len(chosen) != 1:
            fix = f"Name one of its images: {', '.join(chosen)}." if chosen else ""
            raise UsageError(
                f"The release in {folder} has no binary package.",
                fix=fix or "Release with --format deb.",
            )
    for name in chosen:
        if Path(name).name != name or not (folder / name).is_file():
            raise UsageError(
                f'The release in {folder} lacks "{name}", which its manifest lists.',
                fix=f"`rocsmith verify {folder}` names all that is wrong with it.",
            )
    return tuple(folder / name for name in chosen)


def _artifacts(folder: Path) -> dict[str, str] | None:
    """Return the format of each artifact by its name, or None if there is no such manifest."""
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        artifacts = {str(entry["path"]): entry["format"] for entry in manifest["artifacts"]}
    except (OSError, ValueError, LookupError, TypeError) as error:
        if any(folder.glob("rocsmith-*.recipes.tar")):
            raise UsageError(
                f"The release in {folder} has no manifest.json that can be read: {error!r}.",
                fix="Name its package files.",
            ) from None
        return None
    return artifacts if "rocsmith" in manifest else None


def _refuse_failed_release(folder: Path) -> None:
    reports = {"junit.xml", "logs", "report.html", "report.json", "summary.md"}
    if (folder / "report.json").is_file() and {p.name for p in folder.glob("[!.]*")} <= reports:
        raise UsageError(
            f"{folder} has reports, and no package.", fix="If its release failed, read its report."
        )
