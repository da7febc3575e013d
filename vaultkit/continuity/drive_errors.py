"""What to tell the user when a drive is away. Each cause needs different advice."""

import sys
from pathlib import Path

from vaultkit.errors import VaultkitError
from vaultkit.files import home_relative

_START_DAEMON = {
    "darwin": 'Start it with `open -a "Google Drive"` (or your own sync app)',
    "win32": "Start Google Drive (or your own sync app) from the Start menu",
}.get(sys.platform, "Start the Google Drive client that mounts it (such as `rclone mount`)")


class DriveError(VaultkitError):
    """The code is `drive-absent`, `drive-stalled` or `drive-failed`."""


def not_downloaded(root: Path, path: str) -> DriveError:
    return DriveError(
        "drive-stalled",
        f"{home_relative(root / path)} is not downloaded from its cloud drive.",
        f"Download it, and keep {home_relative(root)} downloaded. "
        "That needs the drive's sync daemon to be running.",
    )


def absent(root: Path) -> DriveError:
    return DriveError(
        "drive-absent",
        f"The folder {home_relative(root)} is not there (tried twice by its full path).",
        "Mount the drive, or check the path (`vaultkit init --continuity DIR` sets it).",
    )


def stalled(root: Path, verb: str, path: str) -> DriveError:
    symptom = "lists its files but reads time out" if verb == "read" else "does not answer"
    return DriveError(
        "drive-stalled",
        f"{home_relative(root)} {symptom} (could not {verb} {path or 'it'}): "
        "its sync daemon is probably down.",
        f"{_START_DAEMON}, then try again.",
    )
