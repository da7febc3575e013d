"""`update`: a dated note, its index line, the mirror, a commit and a push."""

import datetime
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vaultkit.caller import current_agent, current_session
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.files import inside, read_note
from vaultkit.gitsync.change import Add, Change
from vaultkit.memory.locate import project_root
from vaultkit.notes.names import date_in, parse_date, slugify
from vaultkit.results import WriteResult
from vaultkit.sessions.entry import Session
from vaultkit.sessions.note import DEFAULT_TEMPLATE, UNCHECKED, Body, render
from vaultkit.text import decode, one_line, readable
from vaultkit.workflows.include import Includes
from vaultkit.workflows.mirroring import MirrorJob
from vaultkit.workflows.naming import find_note
from vaultkit.workflows.save import save, with_fixed_name

MAX_BODY_BYTES = 5_000_000
MAX_TITLE_CHARS = 2_000


@dataclass(frozen=True, kw_only=True)
class UpdateResult(WriteResult):
    note: str
    mirrored: tuple[str, ...] = ()


def update(
    context: Context,
    title: str,
    body: str,
    *,
    date: datetime.date | str | None,
    project: str | None,
    verified: str | None,
    supersedes: Sequence[str],
    include: Sequence[str | os.PathLike[str]],
    push: bool,
    dry_run: bool,
) -> UpdateResult:
    title, body = readable(title).strip(), readable(body)
    _check_sizes(title, body)
    given = {"project": project, "verified": verified}
    includes = Includes(context)
    parsed = Body.parse(body)
    day = _day(date, parsed)
    _refuse_disagreement(parsed, given | {"supersedes": ", ".join(supersedes)})
    superseded = [f"[[{find_note(context, name)[:-3]}]]" for name in supersedes]
    includes.add_named(include)
    includes.require_index()
    context = with_fixed_name(context, dry_run)
    stamps: dict[str, object] = {
        "project": readable(project or "").strip() or _project_here(context),
        "machine": context.machine.name,
        "agent": current_agent(),
        "session": current_session(),
        "verified": readable(verified or "").strip() or UNCHECKED,
        "supersedes": superseded,
    }
    text = render(title, day, parsed, stamps, _template(context))
    path = f"{context.settings.sessions}/{day}-{slugify(title, 'session')}.md"
    change = Change(
        f"vaultkit: add session {Session(path, title, day).short_title}",
        adds=(Add(path, text.encode(), title, parsed.text),),
        edits=tuple(includes.edits.values()),
    )
    mirror = MirrorJob(context)
    typed = {"the title": title, "the body": body, **{f"--{k}": v or "" for k, v in given.items()}}
    saved = save(
        context,
        change,
        typed=typed,
        jobs=[mirror],
        after_pull=mirror,
        push=push,
        dry_run=dry_run,
        repo=includes.repo,
    )
    result = mirror.added_to(saved.result)
    result = replace(result, warnings=(*includes.warnings, *result.warnings))
    mirrored = tuple(filter(context.settings.is_mirrored, result.changed))
    return UpdateResult(note=saved.names[path], mirrored=mirrored, **vars(result))


def _check_sizes(title: str, body: str) -> None:
    if not title:
        raise VaultkitError("bad-title", "The title is empty.", "Say in a few words what was done.")
    if len(title) > MAX_TITLE_CHARS:
        problem = f"The title is longer than {MAX_TITLE_CHARS:,} characters."
        raise VaultkitError("too-large", problem, "Move the detail into the body.")
    if len(body.encode()) > MAX_BODY_BYTES:
        problem = f"The body is larger than {MAX_BODY_BYTES / 1e6:g} MB."
        raise VaultkitError("too-large", problem, "Keep the large part in a file, and link to it.")
    if "\0" in body:
        problem = "The body holds NUL bytes, so it is not text."
        raise VaultkitError("bad-body", problem, "Give it as UTF-8 text.")


def _day(given: datetime.date | str | None, body: Body) -> datetime.date:
    own = date_in(str(body.properties.get("date", "")))
    day = (own or datetime.date.today()) if given is None else parse_date(given, "--date")
    if own and own != day:
        raise _disagreement("date")
    return day


def _refuse_disagreement(body: Body, given: dict[str, str | None]) -> None:
    for key, value in given.items():
        if value and body.properties.get(key, value) != value:
            raise _disagreement(key)


def _disagreement(key: str) -> VaultkitError:
    return VaultkitError(
        "bad-frontmatter",
        f"--{key} and `{key}` in the body's frontmatter disagree.",
        "Give it in one place only.",
    )


def _project_here(context: Context) -> str | None:
    """The repository that the command runs in, unless that is the vault."""
    try:
        root = project_root(Path.cwd())
    except OSError:
        return None
    is_project = (root / ".git").exists() and root not in (context.root, Path.home().resolve())
    return one_line(readable(root.name)) if is_project else None


def _template(context: Context) -> str:
    name = context.settings.template
    try:
        return readable(decode(read_note(inside(context.root, name)))) if name else DEFAULT_TEMPLATE
    except OSError as error:
        raise VaultkitError(
            "bad-template",
            f"The session template {name} cannot be read: {error.strerror}.",
            "Correct or remove `template` in vaultkit.toml.",
        ) from error
