"""`vaultkit dismiss`: silence one finding, on every machine unless its note is private."""

import datetime
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from vaultkit.audit.runner import find_all, known_codes
from vaultkit.audit.survey import Survey
from vaultkit.config import CONFIG_NAME, FORMAT, Dismissal, load_settings
from vaultkit.consent.choices import change_consent
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.files import read_if_present
from vaultkit.gitsync.change import Change, Edit
from vaultkit.gitsync.draft import Draft
from vaultkit.gitsync.privacy import Privacy
from vaultkit.notes.names import parse_date
from vaultkit.results import WriteResult
from vaultkit.results.audit import DismissResult, Finding
from vaultkit.text import one_line, readable
from vaultkit.tomlfile import edit_toml
from vaultkit.writing.run import Run

_OF_THIS_MACHINE = "mirror-source-missing"


def dismiss(
    run: Run,
    code: str,
    subject: str | os.PathLike[str],
    until: datetime.date | str | None,
) -> DismissResult:
    code, *others = known_codes(code)
    if others:
        raise VaultkitError("unknown-code", "That is several codes.", "Dismiss one at a time.")
    day = None if until is None else parse_date(until, "--until")
    if day and day < run.today:
        raise VaultkitError("bad-date", f"--until {day} is past.", "Give today or a later day.")
    context = run.context
    found = list(find_all(Survey(context), {code}))
    chosen = _subject(run, code, os.fspath(subject), found)
    new = Dismissal(code, chosen, day)
    if new in context.settings.dismissed:
        run.warn(f"{code} was already dismissed for {chosen}.")
        run.save()
    elif _is_private(context, chosen, found):
        _dismiss_here(run, new)
    else:
        run.save(_change(context, new))
    return run.result(DismissResult, code=code, subject=chosen, until=day)


def _subject(run: Run, code: str, typed: str, found: list[Finding]) -> str:
    """Return the path or target that is meant. A slip is refused: it would silence nothing."""
    context = run.context
    subjects = [name for item in found for name in (item.path, item.target) if name]
    if code == _OF_THIS_MACHINE:
        subjects = [run.machine]
    subjects += (entry.subject for entry in context.settings.dismissed if entry.code == code)
    path = None
    with suppress(VaultkitError, RuntimeError, ValueError):  # a target need not be a path
        path = context.locate(typed, note=True)
    for spelling in chain((typed, path), _by_bare_name(typed, subjects)):
        if spelling and spelling in subjects:
            if readable(spelling) != spelling:
                raise VaultkitError("bad-name", f"{spelling} is not UTF-8.", "Rename the file.")
            return spelling
    if path and code != _OF_THIS_MACHINE and (context.root / path).is_file():
        run.warn(f"{path} has no {code} finding at present.")
        return path
    raise VaultkitError(
        "no-finding",
        f'There is no {code} finding for "{typed}".',
        f"Name one of: {', '.join(list(dict.fromkeys(subjects))[:5])}."
        if subjects
        else "Run `vaultkit check --all` to see the findings.",
    )


def _by_bare_name(typed: str, subjects: list[str]) -> Iterator[str]:
    """Yield the one note among the subjects that a name without its folder means."""
    ending = f"/{typed.removeprefix('[[').removesuffix(']]').removesuffix('.md')}.md".casefold()
    notes = sorted({name for name in subjects if f"/{name}".casefold().endswith(ending)})
    if len(notes) > 1:
        problem = f"{typed} could be {notes[0]} or {notes[1]}."
        raise VaultkitError("ambiguous-note", problem, "Give its whole path.")
    yield from notes


def _is_private(context: Context, subject: str, found: list[Finding]) -> bool:
    """Say whether the subject is an ignored note, or is only in ignored or encrypted ones."""
    privacy = Privacy(Draft(context.root))
    if os.path.isfile(context.root / subject):  # noqa: PTH113 (a target need not be a path)
        return privacy.is_ignored(subject)
    notes = {item.path for item in found if item.path and item.target == subject}
    return bool(notes) and all(
        privacy.is_ignored(path) or privacy.is_more_open(CONFIG_NAME, than=path) for path in notes
    )


def _dismiss_here(run: Run, new: Dismissal) -> None:
    run.warn(f"{new.subject} is private, so it is dismissed on this machine only.")
    if not run.dry_run:
        change_consent(
            run.context.root,
            run.context.machine,
            lambda consent: replace(consent, dismissed=_with(consent.dismissed, new)),
        )
        run.add(WriteResult(landed=True))


def _with(present: tuple[Dismissal, ...], new: Dismissal) -> tuple[Dismissal, ...]:
    kept = (entry for entry in present if (entry.code, entry.subject) != (new.code, new.subject))
    return (*kept, new)


def _change(context: Context, new: Dismissal) -> Change:
    shared = _with(load_settings(context.root).dismissed, new)
    rows = [{key: value for key, value in vars(entry).items() if value} for entry in shared]
    before = read_if_present(context.root / CONFIG_NAME)
    after = edit_toml(before or f"format = {FORMAT}\n".encode(), {"dismissed": rows})
    message = one_line(f"vaultkit: dismiss {new.code} for {new.subject}")
    return Change(message, edits=(Edit(CONFIG_NAME, before, after),))
