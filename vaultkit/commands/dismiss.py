"""`dismiss`: silence one finding, on every machine unless its note is private."""

import datetime
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from vaultkit.commands.candidates import vault_notes
from vaultkit.commands.start import start_run
from vaultkit.core.base.arguments import PathLike
from vaultkit.core.base.config import CONFIG_NAME, FORMAT, Dismissal, load_settings
from vaultkit.core.base.dates import parse_date
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import home_relative, read_if_present
from vaultkit.core.base.results import WriteResult
from vaultkit.core.base.results.checks import DismissResult, Finding
from vaultkit.core.base.statefile import edit_toml
from vaultkit.core.base.text import one_line, readable
from vaultkit.core.consent.choices import change_consent
from vaultkit.core.context import Context
from vaultkit.core.git.change import Change, Edit
from vaultkit.core.git.draft import Draft
from vaultkit.core.git.privacy import Privacy
from vaultkit.core.index.naming import NoteCandidate, choose
from vaultkit.core.index.walk import list_files
from vaultkit.services import checks
from vaultkit.services.checks.runner import known_codes
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.checks.standing import StandingNotes
from vaultkit.services.checks.survey import VaultSurvey
from vaultkit.services.saving.run import Run
from vaultkit.services.views.overview.repeats import REPEATED, repeated_facts

_OF_THIS_MACHINE = "mirror-source-missing"


def dismiss(
    vault: Path,
    code: str,
    subject: PathLike,
    *,
    until: datetime.date | str | None = None,
    push: bool = True,
    dry_run: bool = False,
) -> DismissResult:
    """Silence the `code` findings whose path or target is `subject`, through `until`.

    It is kept in `vaultkit.toml`, committed and pushed.
    """
    run = start_run(vault, push, dry_run)
    code, *others = [code] if code == REPEATED else known_codes(code)
    if others:
        raise VaultkitError("unknown-code", "That is several codes.", "Dismiss one at a time.")
    day = None if until is None else parse_date(until, "--until")
    if day and day < run.today:
        raise VaultkitError("bad-date", f"--until {day} is past.", "Give today or a later day.")
    context = run.context
    scope = CheckScope.of_vault(VaultSurvey(context, here="."))
    # Any rule may fail to run.
    codes = None if code == "not-checked" else {code}
    result = checks.run(scope, codes, keep_dismissed=True, strict=True)
    found = [item for item in result if item.code == code]
    chosen = _subject(run, code, os.fspath(subject), found)
    if code == "not-checked":
        own = [one.subject or chosen for one in scope.failures if one.target == chosen]
        chosen = min(own, key=partial(context.settings.is_dismissed, code), default=chosen)
    new = Dismissal(code, chosen, day)
    if new in context.settings.dismissed:
        run.warn(f"{code} was already dismissed for {chosen}.")
        run.save()
    elif _is_private(context, chosen, found) or _is_unmirrored(scope.standing, chosen, found):
        _dismiss_here(run, new)
    else:
        run.save(_change(context, new))
    return run.result(DismissResult, code=code, subject=chosen, until=day)


def _subject(run: Run, code: str, typed: str, found: list[Finding]) -> str:
    """Return the path or target that is meant. Refuse a typo, which would silence nothing."""
    context = run.context
    subjects = [name for item in found for name in (item.path, item.target) if name]
    if code == _OF_THIS_MACHINE:
        subjects = [run.machine]
    if code == REPEATED:  # a suggestion of `overview`, which no rule reports
        subjects = [path for one in repeated_facts(VaultSurvey(context), {}) for path in one.notes]
    subjects += (entry.subject for entry in context.settings.dismissed if entry.code == code)
    chosen = typed if typed in subjects else _file_named(context, typed, subjects)
    if chosen and readable(chosen) != chosen:
        raise VaultkitError("bad-name", f"{chosen} is not UTF-8.", "Rename the file.")
    if chosen and chosen in subjects:
        return chosen
    if chosen and code != _OF_THIS_MACHINE:
        run.warn(f"{chosen} has no {code} finding at present.")
        return chosen
    raise VaultkitError(
        "no-finding",
        f'There is no {code} finding for "{typed}".',
        f"Name one of: {', '.join(list(dict.fromkeys(subjects))[:5])}."
        if subjects
        else "Run `vaultkit check --all` to see the findings.",
    )


def _file_named(context: Context, typed: str, subjects: list[str]) -> str | None:
    """Return the subject that an argument names, or else the vault's file at that path."""
    root, file_at = context.root, StandingNotes(context).file_at
    names = {note.label: note.names for note in vault_notes(context)}
    found = [
        NoteCandidate(s, str(file_at(s)), names.get(s, tuple)) for s in dict.fromkeys(subjects)
    ]
    files = [NoteCandidate(path, f"{root}/{path}", needs_path=True) for path in list_files(root)]
    try:
        return choose(typed, found, files, root=root).label
    except VaultkitError as error:
        if error.code != "no-note":
            raise
    return None


def _is_private(context: Context, subject: str, found: list[Finding]) -> bool:
    """Say whether the subject is an ignored note, or is only in ignored or encrypted ones."""
    privacy = Privacy(Draft(context.root))
    if os.path.isfile(context.root / subject):  # noqa: PTH113 (a target need not be a path)
        return privacy.is_ignored(subject)
    notes = {item.path for item in found if item.path and item.target == subject}
    return bool(notes) and all(
        privacy.is_ignored(path) or privacy.is_more_open(CONFIG_NAME, than=path) for path in notes
    )


def _is_unmirrored(standing: StandingNotes, subject: str, found: list[Finding]) -> bool:
    """Say whether the subject is known only from a project or memory that is not mirrored."""
    local, home = set(standing.visited_notes), standing.home_memory
    if standing.visited:
        local.add(home_relative(standing.visited.project))
    if home and not home.mirror:
        local.update(standing.label_of(home, name) for name in home.texts)
    notes = {item.path or subject for item in found if item.target == subject}
    return subject in local or (bool(notes) and notes <= local)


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
