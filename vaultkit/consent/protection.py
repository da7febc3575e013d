"""Which of the vault's folders are encrypted or external, so that a change is noticed."""

from vaultkit.config import EXTERNAL, Settings
from vaultkit.gitsync.privacy import protecting_filters
from vaultkit.gitsync.repo import Repo

# The settings that name a folder into which vaultkit writes new text.
_WRITTEN_FOLDERS = ("sessions", "mirror", "continuity")


def protection_of(repo: Repo | None, settings: Settings) -> dict[str, str]:
    """Map each folder's setting to what keeps its text off the remote, if anything does."""
    probes = {f"{getattr(settings, key)}/note.md": key for key in _WRITTEN_FOLDERS}
    filters = protecting_filters(repo, probes) if repo else {}
    found = {probes[path]: name for path, name in filters.items()}
    return found | ({"continuity": EXTERNAL} if settings.continuity == EXTERNAL else {})
