"""`handoff`: what git knows and what the agent says, written where the next agent will look."""

import datetime
import hashlib
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from vaultkit.admission.secrets import refuse_secrets, warm_up
from vaultkit.context import Context
from vaultkit.continuity.contradictions import DETACHED
from vaultkit.continuity.decision import id_of, is_id
from vaultkit.continuity.drive import WRITE_SECONDS, DriveError
from vaultkit.continuity.fields import parse_note
from vaultkit.continuity.handoff import Handoff
from vaultkit.continuity.layout import DECISIONS, HANDOFFS, PROPOSALS, open_continuity
from vaultkit.errors import VaultkitError
from vaultkit.files import home_relative, typed_path, write_atomic
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.gitsync.runner import GitError
from vaultkit.machine import state_folder
from vaultkit.notes.names import stem_of
from vaultkit.text import one_line
from vaultkit.workflows.arguments import existing_folder, require_text
from vaultkit.workflows.parked import deliver_parked, park, takes_parked
from vaultkit.workflows.store import Stored, store
from vaultkit.workflows.whereabouts import Whereabouts, whereabouts

_LONG_NEXT_STEP = 4_000


@dataclass(frozen=True, kw_only=True)
class HandoffResult(Stored):
    """`delivered` names earlier parked handoffs that went along with this one."""

    parked: bool = False
    delivered: tuple[str, ...] = ()


def handoff(
    context: Context,
    given: Handoff,
    repo: Path | None,
    since: str | None,
    push: bool,
    dry_run: bool,
) -> HandoffResult:
    warm_up()
    _check(given)
    folder = existing_folder(repo)
    checkout = ProjectRepo.at(folder)
    if checkout is None and not given.project.strip():
        raise VaultkitError(
            "missing-field",
            f"Missing: repo and branch, since {folder} is not in a git repository.",
            "Pass --repo DIR, or --project NAME for work that has no repository.",
        )
    whole = _with_git(given, folder, checkout, since)
    place = whereabouts(context, folder, checkout, given.project)
    decisions, warnings = _decisions(place, given.decisions)
    whole = replace(whole, project=place.identified.project.title, decisions=decisions)
    if len(given.next) + len(given.blockers) > _LONG_NEXT_STEP:
        warnings.append("A brief never cuts --next or --blockers, and these are long. Use --body.")
    if since is not None and (given.changed or checkout is None):
        reason = "--changed gives the whole list" if given.changed else "there is no repository"
        warnings.append(f"--since was not used: {reason}.")
    _refuse_secrets(context, given)
    now = datetime.datetime.now().astimezone()
    refuse_secrets({"the handoff": whole.render(now)}, context.settings.allow_secrets)
    written = now if dry_run else _first_written(whole, now)
    name = whole.file_name(written.date(), context.settings.handoff_tag)
    result = _write(context, name, whole.render(written).encode(), push, dry_run)
    if place.catalog and not dry_run:
        place.catalog.save()
    return replace(result, warnings=tuple(dict.fromkeys([*result.warnings, *warnings])))


def _write(context: Context, name: str, data: bytes, push: bool, dry_run: bool) -> HandoffResult:
    new, message = (f"{HANDOFFS}/{name}", data), f"Hand off: {stem_of(name)}"
    try:
        drive = open_continuity(context, WRITE_SECONDS)
        stored = store(context, drive, message, new, push=push, dry_run=dry_run)
    except VaultkitError as error:
        is_unwritable = isinstance(error, DriveError) or error.code == "cannot-write"
        if not (is_unwritable and takes_parked(context)):
            raise
        return _parked(context, name, data, (str(error),), dry_run)
    if not (stored.landed or dry_run) and takes_parked(context):
        # It is safe in the vault's queue, but a brief would not see it there.
        return _parked(context, name, data, stored.warnings, dry_run)
    delivery = deliver_parked(context, push=push, dry_run=dry_run)
    stored = replace(stored, warnings=stored.warnings + delivery.warnings)
    return HandoffResult(**vars(stored), delivered=delivery.delivered)


def _parked(
    context: Context, name: str, data: bytes, reasons: tuple[str, ...], dry_run: bool
) -> HandoffResult:
    path = context.machine.fallback / name if dry_run else park(context, name, data)
    warnings = (*reasons, "`vaultkit sync` or the next handoff delivers the parked handoff.")
    return HandoffResult(path=path, parked=True, finished=False, warnings=warnings, dry_run=dry_run)


def _check(given: Handoff) -> None:
    fields = {
        "task": given.task,
        "--agent": given.agent,
        "--status": given.status,
        "--next": given.next,
        "--blockers": given.blockers,
        "--ran": "".join(given.ran),
    }
    fix = 'A fresh agent needs each of these. Where there is nothing to tell, write "none".'
    require_text(fields, fix, more="".join([given.body, given.verified, *given.changed]))


def _refuse_secrets(context: Context, given: Handoff) -> None:
    """Field by field, so that the refusal names the option."""
    names = ("task", "agent", "status", "next", "blockers", "verified", "body", "project")
    texts = {name: getattr(given, name) for name in names}
    texts |= {name: "\n".join(getattr(given, name)) for name in ("ran", "changed", "decisions")}
    refuse_secrets(texts, context.settings.allow_secrets)


def _with_git(given: Handoff, folder: Path, repo: ProjectRepo | None, since: str | None) -> Handoff:
    top = repo.top if repo else folder
    paths = list(dict.fromkeys(_from_top(path, top) for path in given.changed))
    scope = "As named by the agent"
    try:
        if repo and not paths:
            paths, scope = repo.changed(since)
    except GitError as error:
        raise VaultkitError(
            "bad-repository",
            f"git cannot say what changed in {top}: {error}",
            "Name the files with --changed PATH.",
        ) from error
    given = replace(given, repo=home_relative(top), changed=paths, changed_scope=scope)
    if repo is None:
        return given
    branch = repo.branch()
    url = repo.url_of(branch)
    return replace(
        given,
        remote=home_relative(url.removeprefix("file://"))
        if url.startswith(("/", "file:"))
        else url,
        branch=branch or DETACHED,
        commit=repo.commit_at("HEAD") or "",
    )


def _from_top(given: str, top: Path) -> str:
    typed = typed_path(given)
    from_here = Path(os.path.realpath(typed))
    if from_here.is_relative_to(top) and (typed.is_absolute() or from_here.exists()):
        return from_here.relative_to(top).as_posix()
    return home_relative(typed) if typed.is_absolute() else typed.as_posix()


def _decisions(place: Whereabouts, given: Sequence[str]) -> tuple[list[str], list[str]]:
    """Names to link. One that matches nothing is no reason to lose the handoff."""
    names = [stem_of(one_line(name).strip("[]")) for name in given if name.strip()]
    warnings = []
    with suppress(DriveError):
        if names and place.catalog:
            drive = place.catalog.drive
            listed = drive.notes(DECISIONS), drive.notes(PROPOSALS)
            if any(map(is_id, names)):
                files = drive.read_many(listed[1] + listed[0]).items()
                by_id = {id_of(parse_note(data)): stem_of(path) for path, data in files}
                names = [by_id.get(name, name) for name in names]
            decided, proposed = ({stem_of(path).casefold() for path in paths} for paths in listed)
            for name in names:
                if name.casefold() not in decided:
                    is_proposal = name.casefold() in proposed
                    what = "only a proposal" if is_proposal else f"not a note in {DECISIONS}/"
                    warnings.append(f"--decision {name} is {what}, so briefs do not quote it.")
    return names, warnings


def _first_written(whole: Handoff, now: datetime.datetime) -> datetime.datetime:
    """A rerun gets the first run's time, hence its bytes, so that it can make no duplicate:
    not after a kill, and not after a write that timed out and then went through."""
    folder = state_folder() / "handoff-times"
    path = folder / _digest([whole.repo, whole.agent, whole.task])
    text = _digest([whole.render(datetime.datetime.min), str(now.date())])
    with suppress(OSError, ValueError, KeyError):
        return datetime.datetime.fromisoformat(json.loads(path.read_bytes())[text])
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        write_atomic(path, json.dumps({text: now.isoformat()}).encode())
        for old in folder.iterdir():
            if old.stat().st_mtime < time.time() - 2 * 86_400:
                old.unlink()
    return now


def _digest(texts: list[str]) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:24]
