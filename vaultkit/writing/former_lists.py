"""Recognises the lines that vaultkit added to a sub-index which another machine has renamed."""

from vaultkit.config import Settings
from vaultkit.dates import written_date
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.draft import Draft
from vaultkit.gitsync.rules import Clash
from vaultkit.graph.parse import title_of
from vaultkit.graph.resolve import Resolver
from vaultkit.notes.names import stem_of
from vaultkit.sessions.entry import Session
from vaultkit.sessions.index import Index
from vaultkit.text import decode


def sessions_at(draft: Draft, settings: Settings, paths: list[str]) -> list[Session]:
    """Return the sessions among these paths, with the titles that their entries would have."""
    sessions = []
    for path in paths:
        if settings.is_session(path) and (data := draft.read(path)) is not None:
            stem = stem_of(path)
            sessions.append(Session(path, title_of(decode(data), stem), written_date(stem)))
    return sessions


def sessions_added(clash: Clash, draft: Draft, settings: Settings) -> list[str]:
    """Return the sessions that one side linked from a list that the other side no longer has.

    Return none unless linking them again gives the very same lines, so that the list can be
    dropped without losing a word that a person wrote.
    """
    edited = clash.ours or clash.theirs
    if clash.base is None or edited is None or None not in (clash.ours, clash.theirs):
        return []
    resolver = Resolver(draft.listing())
    index = Index(clash.path, clash.base, resolver, settings)
    links = Index(clash.path, edited, resolver, settings).links
    sessions = sessions_at(draft, settings, sorted(filter(None, links - index.links)))
    try:
        for session in sessions:
            index = index.with_session(session)
    except VaultkitError:
        return []
    is_same = sorted(index.data.splitlines()) == sorted(edited.splitlines())
    return [session.path for session in sessions] if is_same else []
