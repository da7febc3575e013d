"""Changes `sources` in vaultkit.toml from within a job, which plans against the committed file."""

from collections.abc import Sequence

from vaultkit.config import CONFIG_NAME, FORMAT, parse_settings
from vaultkit.context import Context
from vaultkit.gitsync.draft import SENT, Draft
from vaultkit.tomlfile import edit_toml


def write_sources(
    context: Context, draft: Draft, *, added: Sequence[str] = (), removed: Sequence[str] = ()
) -> None:
    """Add and remove sources in the draft. The person's uncommitted edits are not committed."""
    committed = draft.read(CONFIG_NAME)
    untracked = draft.working(CONFIG_NAME) if committed is None else None
    before = committed or untracked or f"format = {FORMAT}\n".encode()
    listed = dict.fromkeys([*parse_settings(before, context.root).sources, *added])
    sources = [source for source in listed if source not in removed]
    draft.write(CONFIG_NAME, edit_toml(before, {"sources": sources}), SENT, replaces=untracked)
