"""Finds files that cannot be read, and frontmatter that cannot be parsed."""

from vaultkit.audit.finding import finding
from vaultkit.audit.survey import Survey
from vaultkit.graph.index import NOT_DOWNLOADED
from vaultkit.results.audit import Finding
from vaultkit.text import STAND_INS

_BAD_LINE = "Correct that line. A value that holds `: ` or starts with a symbol needs quotes."
_OR_IGNORE = "or add it to `ignore` in vaultkit.toml."
_FIXES = {
    NOT_DOWNLOADED: "Download it, and keep the vault's folder downloaded.",
    **{found.cause: found.fix for found in STAND_INS.values()},
}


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
            fix = _FIXES.get(note.unreadable, f"Repair, split or restore the file, {_OR_IGNORE}")
            found.append(finding("unreadable-note", path, message, fix))
        elif note.bad_frontmatter:
            line, reason = note.bad_frontmatter
            message = f"The frontmatter cannot be read, so its links do not count: {reason}."
            fix = _BAD_LINE if line > 1 else "Make it a short, plain list of `key: value` lines."
            found.append(finding("bad-frontmatter", path, message, fix, line=line))
    return found
