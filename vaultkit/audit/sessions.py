"""Session notes that the index does not link to, or that have no date."""

import shlex

from vaultkit.audit.finding import Finding, finding
from vaultkit.audit.survey import Survey

CODES = frozenset({"unlinked-session", "undated-session"})


def find(survey: Survey) -> list[Finding]:
    settings = survey.context.settings
    where = settings.index + (" or a sub-index" if settings.sub_indexes else "")
    found = [
        finding(
            "unlinked-session",
            path,
            f"No link from {where} leads to this session.",
            f"Run `{link_command(path)}`.",
            line=1,
            command=link_arguments(path),
        )
        for path in unlinked_sessions(survey)
    ]
    for path in survey.sessions:
        note = survey.index.notes[path]
        if not note.day and not note.unreadable:
            message = "This session has no date, so nobody can tell how old its claims are."
            fix = "Start its name with YYYY-MM-DD, or add a `date` property."
            found.append(finding("undated-session", path, message, fix, line=1))
    return found


def unlinked_sessions(survey: Survey) -> list[str]:
    """Warns when the layout leaves nothing to check, so that an empty answer is not trusted."""
    settings, notes = survey.context.settings, survey.index.notes
    adopt = "Run `vaultkit init` to detect the layout, or set `{}` in vaultkit.toml."
    if not (survey.context.root / settings.sessions).is_dir():
        survey.warnings.append(
            f"There is no folder {settings.sessions}, so no session was checked. "
            + adopt.format("sessions")
        )
    for path in settings.indexes:
        if path not in notes:
            key = "index" if path == settings.index else "sub_indexes"
            survey.warnings.append(f"There is no index at {path}. {adopt.format(key)}")
        elif notes[path].unreadable:
            survey.warnings.append(f"{path} cannot be read, so no session was checked.")
            return []
    return [path for path in survey.sessions if path not in survey.indexed]


def link_command(path: str) -> str:
    return shlex.join(("vaultkit", *link_arguments(path)))


def link_arguments(path: str) -> tuple[str, ...]:
    return "link", f"./{path}" if path.startswith(("-", "~")) else path
