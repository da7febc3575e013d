"""`vaultkit dismiss`: silence one finding, in the settings that every machine shares."""

import datetime
import os
from contextlib import suppress
from dataclasses import dataclass, replace

from vaultkit.audit.survey import Survey
from vaultkit.config import CONFIG_NAME, FORMAT, Dismissal
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.files import read_if_present
from vaultkit.gitsync.change import Change, Edit
from vaultkit.notes.names import parse_date
from vaultkit.results import WriteResult
from vaultkit.text import one_line, readable
from vaultkit.tomlfile import edit_toml
from vaultkit.workflows.check import find_all, known_codes
from vaultkit.workflows.save import save, with_fixed_name

_OF_THIS_MACHINE = "mirror-source-missing"


@dataclass(frozen=True, kw_only=True)
class DismissResult(WriteResult):
    code: str
    subject: str
    until: datetime.date | None


def dismiss(
    context: Context,
    code: str,
    subject: str | os.PathLike[str],
    until: datetime.date | str | None,
    *,
    push: bool,
    dry_run: bool,
) -> DismissResult:
    code, *others = known_codes(code)
    if others:
        raise VaultkitError("unknown-code", "That is several codes.", "Dismiss one at a time.")
    day = None if until is None else parse_date(until, "--until")
    if day and day < datetime.date.today():
        raise VaultkitError("bad-date", f"--until {day} is past.", "Give today or a later day.")
    chosen, warnings = _subject(context, code, os.fspath(subject))
    change = _change(context, Dismissal(code, chosen, day))
    if change is None:
        warnings.append(f"{code} was already dismissed for {chosen}.")
    result = save(context, change, push=push, dry_run=dry_run).result
    if chosen == context.machine.name:
        with_fixed_name(context, dry_run)
    result = replace(result, warnings=(*warnings, *result.warnings))
    return DismissResult(code=code, subject=chosen, until=day, **vars(result))


def _subject(context: Context, code: str, typed: str) -> tuple[str, list[str]]:
    """The path or target that the user means. A slip is refused, or it would silence nothing."""
    found = find_all(Survey(context), {code})
    subjects = [name for item in found for name in (item.path, item.target) if name]
    if code == _OF_THIS_MACHINE:
        subjects = [context.machine.name]
    subjects += (entry.subject for entry in context.settings.dismissed if entry.code == code)
    path = None
    with suppress(VaultkitError, RuntimeError, ValueError):  # a target need not be a path
        path = context.locate(typed, note=True)
    for spelling in (typed, path):
        if spelling and spelling in subjects:
            if readable(spelling) != spelling:
                raise VaultkitError("bad-name", f"{spelling} is not UTF-8.", "Rename the file.")
            return spelling, []
    if path and code != _OF_THIS_MACHINE and (context.root / path).is_file():
        return path, [f"{path} has no {code} finding at present."]
    raise VaultkitError(
        "no-finding",
        f'There is no {code} finding for "{typed}".',
        f"Name one of: {', '.join(list(dict.fromkeys(subjects))[:5])}."
        if subjects
        else "Run `vaultkit check --all` to see the findings.",
    )


def _change(context: Context, new: Dismissal) -> Change | None:
    present = context.settings.dismissed
    if new in present:
        return None
    kept = [entry for entry in present if (entry.code, entry.subject) != (new.code, new.subject)]
    rows = [{key: value for key, value in vars(entry).items() if value} for entry in (*kept, new)]
    before = read_if_present(context.root / CONFIG_NAME)
    after = edit_toml(before or f"format = {FORMAT}\n".encode(), {"dismissed": rows})
    message = one_line(f"vaultkit: dismiss {new.code} for {new.subject}")
    return Change(message, edits=(Edit(CONFIG_NAME, before, after),))
