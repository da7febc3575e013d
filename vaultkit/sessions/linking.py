"""Links sessions from the index or a sub-index, in a draft."""

from vaultkit.config import Settings
from vaultkit.errors import VaultkitError
from vaultkit.files import is_hidden
from vaultkit.gitsync.draft import Draft
from vaultkit.graph.resolve import Resolver
from vaultkit.sessions.entry import Session
from vaultkit.sessions.index import Index


def read_indexes(draft: Draft, settings: Settings) -> list[Index]:
    """The index first, then the sub-indexes that exist."""
    resolver = Resolver(path for path in draft.listing() if not is_hidden(path))
    found = ((path, draft.read(path)) for path in settings.indexes)
    return [Index(path, data, resolver, settings) for path, data in found if data is not None]


def linked_notes(indexes: list[Index]) -> set[str | None]:
    return set().union(*(index.links for index in indexes))


def link_sessions(draft: Draft, settings: Settings, sessions: list[Session]) -> list[str]:
    """Returns a warning for each session that cannot be linked."""
    if not sessions:
        return []
    indexes = read_indexes(draft, settings)
    if not indexes:
        raise no_index(settings)
    linked = linked_notes(indexes)
    # The longest list, unless it has fallen behind the index's own.
    current = (index for index in indexes if index.newest >= indexes[0].newest)
    index = max(current, key=lambda index: index.size)
    before, warnings = index.data, []
    pending = list({s.path: s for s in sessions if s.path not in linked}.values())
    while pending:
        try:
            index = index.with_session(pending.pop(0))
        except VaultkitError as error:
            warnings.append(str(error))
        index, count = index.with_those_that_fit(pending)
        del pending[:count]
    if index.data != before:
        draft.write(index.path, index.data)
    return warnings


def no_index(settings: Settings) -> VaultkitError:
    return VaultkitError(
        "no-index",
        f"The vault has no index at {settings.index}.",
        "Run `vaultkit init` to find or create one, or set `index` in vaultkit.toml.",
    )
