"""What scans for secrets have found, kept between runs. It holds no text that was scanned."""

from functools import cache
from pathlib import Path

from vaultkit import admission
from vaultkit.admission.scanner import installation
from vaultkit.errors import VaultkitError
from vaultkit.graph.cache import Shelf, code_version

# The line and kind of each secret in a file, by the id that git gives to the file's bytes.
Scans = dict[str, tuple[tuple[int, str], ...]]


@cache
def rules_version() -> str:
    """Return a text that changes with any file in `admission/`, and with the scanner's release."""
    folder = Path(admission.__file__).parent
    files = (path.relative_to(folder.parent) for path in folder.rglob("*") if path.is_file())
    names = sorted(path.as_posix() for path in files if "__pycache__" not in path.parts)
    try:
        return f"{code_version(*names, 'masking/scanned.py'):08x} {installation():08x}"
    except VaultkitError:  # no result has this version, so the next scan runs and reports it
        return "no scanner"


class CommittedScans:
    """The scans of a vault's committed notes. Those made under other rules are left out."""

    def __init__(self, vault: Path) -> None:
        self._shelf = Shelf(vault, "secrets")
        stored = self._shelf.read()
        self.known: Scans = stored.pop(rules_version(), {})
        self._outdated = list(stored)

    def replace(self, scans: Scans) -> None:
        if scans != self.known:
            self._shelf.write({rules_version(): scans}, remove=self._outdated)
