"""Files that cannot be read, and frontmatter that cannot be parsed."""

from vaultkit.audit.finding import Finding, finding
from vaultkit.audit.survey import Survey

CODES = frozenset({"unreadable-note", "bad-frontmatter"})
_BAD_LINE = "Correct that line. A value that holds `: ` or starts with a symbol needs quotes."
_OR_IGNORE = "or add it to `ignore` in vaultkit.toml."


def find(survey: Survey) -> list[Finding]:
    found = [
        finding(
            "unreadable-note",
            folder or ".",
            f"This folder cannot be listed: {reason}. Its notes were not checked.",
            f"Correct its permissions, {_OR_IGNORE}",
        )
        for folder, reason in survey.index.closed_folders.items()
        if not survey.scope.is_quiet(f"{folder}/")
    ]
    for path in survey.audited:
        note = survey.index.notes[path]
        if note.unreadable:
            message = f"It cannot be read: {note.unreadable}. Its links were not counted."
            fix = f"Repair, split or restore the file, {_OR_IGNORE}"
            found.append(finding("unreadable-note", path, message, fix))
        elif note.bad_frontmatter:
            line, reason = note.bad_frontmatter
            message = f"The frontmatter cannot be read, so its links do not count: {reason}."
            fix = _BAD_LINE if line > 1 else "Make it a short, plain list of `key: value` lines."
            found.append(finding("bad-frontmatter", path, message, fix, line=line))
    return found
