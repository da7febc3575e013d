"""Recognises the lines that vaultkit added to a sub-index which another machine has renamed."""

from vaultkit.content.sessions.entry import Session
from vaultkit.content.sessions.index import Index
from vaultkit.core.base.config import Settings
from vaultkit.core.base.dates import written_date
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.text import decode
from vaultkit.core.git.draft import Draft
from vaultkit.core.git.rules import Clash
from vaultkit.core.index.parse import title_of
from vaultkit.core.index.resolve import Resolver
from vaultkit.core.notes.names import stem_of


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
