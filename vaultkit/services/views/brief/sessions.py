"""Reads the vault's session notes, and adds a project's latest to its brief."""

from functools import cache, partial

from vaultkit.content.handoffs.catalog import Catalog, Scan, Summary
from vaultkit.content.handoffs.drive import DriveError
from vaultkit.content.sessions.kinds import is_session_note
from vaultkit.core.base.cache import Cache
from vaultkit.core.base.dates import with_age
from vaultkit.core.base.results.handoffs import BriefSource
from vaultkit.core.base.text import plural
from vaultkit.core.context import Context
from vaultkit.core.index.obsidian import daily_notes
from vaultkit.services.views.brief.briefing import Briefing
from vaultkit.services.views.brief.budget import Part, Rank
from vaultkit.services.views.brief.handoffs import open_repository

_SECONDS = 1.5
_MAX_LISTED = 5
_MAX_TIMED_BY_GIT = 5
_MAX_TITLE = 120


def scan_sessions(context: Context, vault: Catalog, seconds: float = _SECONDS) -> Scan:
    """Summarise the vault's sessions, newest first. `vault` is a catalog of the vault itself."""
    settings = context.settings
    paths = [p for p in vault.drive.notes(settings.sessions) if is_session_note(settings, p)]
    scan = vault.scan(paths, seconds, daily_notes(context.root))
    vault.save()
    scan.summaries.sort(key=lambda summary: summary.order, reverse=True)
    return scan


def read_sessions(context: Context, vault: Catalog, warnings: list[str]) -> list[Summary]:
    """Return the sessions that a brief has time to read, and warn of the others."""
    try:
        scan = scan_sessions(context, vault)
    except DriveError as error:
        warnings.append(str(error))
        return []
    if scan.unread:
        count = plural(scan.unread, "older session")
        warnings.append(f"{count} not read yet, to save time. Each brief reads more of them.")
    return scan.summaries


def with_commit_times(context: Context, sessions: list[Summary]) -> list[Summary]:
    """Give the last day's sessions the times of their commits, since a pull resets their files'."""
    commit_times = Cache(context.root, "commit-times")
    repository = cache(partial(open_repository, context.root, []))

    def timed(session: Summary) -> Summary:
        if session.is_timed or session.day != sessions[0].day:
            return session
        committed = commit_times.find(session.path, session.moment)
        if committed is None:
            repo = repository()
            commit = repo and repo.last_commit(str(context.root / session.path))
            if not commit:
                return session
            committed = commit.time
            commit_times.put(session.path, committed, session.moment)
        # Git keeps whole seconds, so the file's time is more exact where the note was written.
        return session._replace(moment=min(session.moment, committed + 1))

    newest = list(map(timed, sessions[:_MAX_TIMED_BY_GIT]))
    commit_times.save()
    return sorted(newest, key=lambda one: one.order, reverse=True) + sessions[_MAX_TIMED_BY_GIT:]


def add_sessions(
    brief: Briefing, vault: Catalog, sessions: list[Summary], quote_newest: bool
) -> None:
    """List a project's latest sessions, which come newest first."""
    listed = sessions[:_MAX_LISTED]
    if listed and quote_newest and (note := vault.document(listed[0].path)):
        newest = listed.pop(0)
        source = BriefSource(str(vault.drive.root / newest.path), newest.day)
        brief.quote_note(f"Session {newest.path}", source, note, Rank.STATE)
    lines = []
    for session in listed:
        title = brief.masker.line(session.title, _MAX_TITLE)
        path = brief.masker.line(session.path, 2 * _MAX_TITLE)
        lines.append(f"- {title} ({with_age(session.day)}): {path}")
    if len(sessions) > _MAX_LISTED:
        lines.append(f"- and {len(sessions) - _MAX_LISTED:,} earlier")
    if lines:
        part = Part("the list of sessions", "## Latest sessions", "\n".join(lines), Rank.DETAIL)
        brief.parts.append(part)
