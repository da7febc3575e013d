"""Copies this machine's receipts to the mirror.

A review stays on this machine unless every note and project that it quotes may be published, and
its file in the vault is stored as safely as they are.
"""

from collections.abc import Callable, Container, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.layout import HOME_SOURCE, mirror_folder, read_committed
from vaultkit.content.memory.receipts import (
    FALSE,
    IN_MEMORY,
    IN_VAULT,
    MIRROR_FOLDER,
    ReceiptFile,
    Review,
    file_name,
    is_in_project,
    local_folder,
    notes_quoted,
    parse_receipts,
    read_receipts,
    receipt_files,
)
from vaultkit.content.memory.survey import SourceSurvey
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import home_relative, read_if_present, typed_path
from vaultkit.core.base.statefile import Damaged
from vaultkit.core.base.text import decode, one_line, readable
from vaultkit.core.context import Context
from vaultkit.core.git.draft import SENT, Draft, Origin
from vaultkit.core.git.privacy import Privacy, plainly_tracked
from vaultkit.core.projects.project import Project
from vaultkit.core.secrets.detect import secrets_in


class _Unpublished(NamedTuple):
    """A review that the vault lacks."""

    name: str  # of its file, in the project's folder of the mirror
    stored: ReceiptFile  # what that file holds now
    id: str
    review: Review


class _Reviewed(NamedTuple):
    """The notes whose receipts go to one folder of the vault."""

    draft: Draft
    folder: str
    root: Path
    remotes: list[str]
    is_home: bool  # they are of no one project
    guards: list[str]  # the folders of the memory whose code they may quote
    withheld: Container[str]
    copy: Callable[[str], bytes | None]
    origin: Callable[[str], Origin]

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}"


def publish_receipts(context: Context, survey: SourceSurvey) -> list[str]:
    """Write a project's new reviews to the draft. Return a warning for each file that failed."""
    place = survey.place
    notes = _Reviewed(
        survey.draft,
        place.folder,
        place.root,
        [place.project.remote, *place.remotes],
        place.is_home,
        guards=[place.folder],
        withheld=survey.own.withheld,
        copy=lambda name: survey.draft.read(survey.path(name)),  # without uncommitted edits
        origin=survey.origin,
    )
    return _publish(context, notes)


def publish_everywhere_receipts(context: Context, draft: Draft) -> list[str]:
    """Do the same for the facts of every project, whose proofs may be from any project's code."""
    settings, folder = context.settings, context.settings.everywhere
    root = context.root / folder
    if context.remote_problem or not local_folder(root).is_dir():
        return []
    notes = _Reviewed(
        draft,
        folder,
        root,
        [Project.at(root).remote],
        is_home=True,
        guards=[mirror_folder(settings, source) for source in (HOME_SOURCE, *settings.sources)],
        withheld=(),
        copy=lambda name: draft.read(f"{folder}/{name}"),
        origin=lambda _: SENT,
    )
    warnings = _publish(context, notes)
    for one in _unpublished(context, notes, []):
        name, words = one.stored.note.removeprefix(IN_MEMORY), _words_of(notes, one.stored.note)
        false = (c for c in one.review.claims if c.verdict == FALSE and c.says in words)
        if any(not (claim.correction and claim.correction in words) for claim in false):
            warnings.append(
                f"{notes.path(name)} was proved false, but the proof stays on this machine, so "
                "the others still quote the fact. Correct it or prune it."
            )
    return warnings


def _publish(context: Context, notes: _Reviewed) -> list[str]:
    draft, warnings = notes.draft, list[str]()
    waiting = list(_unpublished(context, notes, warnings))
    files: dict[str, ReceiptFile] = {}
    for one in _publishable(context, notes, waiting) if waiting else ():
        files[one.name] = files.get(one.name, one.stored).updated({one.id: one.review})
    for name, file in files.items():
        path, data = notes.path(name), file.to_bytes()
        if secrets_in(data):
            warnings.append(f"{path} was not written, since it would seem to hold a secret.")
        else:
            draft.write(path, data, notes.origin(name), replaces=draft.working(path))
    return warnings


def _unpublished(context: Context, notes: _Reviewed, warnings: list[str]) -> Iterator[_Unpublished]:
    files = receipt_files(local_folder(notes.root))
    blobs = notes.draft.listing(notes.path(MIRROR_FOLDER)) if files else {}
    for file in files:
        reading: Path | str = home_relative(file)
        try:
            local = read_receipts(file)
            name = f"{MIRROR_FOLDER}/{file_name(local.note, context.machine.name)}"
            reading = path = notes.path(name)
            data = read_committed(notes.draft, path, blobs[path]) if path in blobs else None
            stored = parse_receipts(data, path) if data else ReceiptFile(local.note, {})
        except Damaged:
            warnings.append(f"{reading} is damaged, so it is not mirrored. Restore or delete it.")
        except VaultkitError as error:
            warnings.append(str(error))
        else:
            if file.name in (file_name(local.note, remote) for remote in ("", *notes.remotes)):
                for id, review in stored.updated(local.reviews).reviews.items():
                    if stored.reviews.get(id) != review:
                        yield _Unpublished(name, stored, id, review)


def _publishable(
    context: Context, notes: _Reviewed, waiting: list[_Unpublished]
) -> Iterator[_Unpublished]:
    accepts = cache(lambda repo: context.accepts(Project.at(typed_path(repo))))
    words_of = cache(partial(_words_of, notes))
    quoted = {note for one in waiting for note in notes_quoted(one.stored.note, one.review)}
    files = set() if notes.is_home else set(filter(is_in_project, quoted))
    tracked = plainly_tracked(notes.root, files) if files else files
    candidates = [
        (one, notes.path(one.name), sources)
        for one in waiting
        if all(accepts(claim.repo) for claim in one.review.claims if claim.repo)
        and (sources := _sources(notes, notes_quoted(one.stored.note, one.review), tracked))
        and all(claim.says in words_of(one.stored.note) for claim in one.review.claims)
    ]
    if not candidates:
        return
    privacy, paths = Privacy(notes.draft), {path for _, path, _ in candidates}
    ignored = privacy.committed.ignored(paths) if privacy.committed else set()
    filters = privacy.filters(*paths.union(*(sources for *_, sources in candidates)))
    for one, path, sources in candidates:
        if path not in ignored and {*map(filters.get, sources)} <= {None, filters.get(path)}:
            yield one


def _words_of(notes: _Reviewed, address: str) -> str:
    """Return a note's folded text. Words that it has lost may date from when it was private."""
    if address.startswith(IN_MEMORY):
        texts = [notes.copy(name) for name in (address.removeprefix(IN_MEMORY), INDEX_NAME)]
    else:
        texts = [read_if_present(notes.root / address)]
    return " ".join(one_line(readable(decode(data or b""))) for data in texts)


def _sources(notes: _Reviewed, addresses: set[str], tracked: set[str]) -> set[str] | None:
    """Return the vault's paths for some notes, or None if one of them is not published."""
    # The words of a project's files, and its code, are stored as safely as its memory is.
    sources = {f"{folder}/{INDEX_NAME}" for folder in notes.guards}
    for address in addresses:
        if address.startswith(IN_MEMORY):
            name = address.removeprefix(IN_MEMORY)
            source = notes.path(name)
            is_published = name not in notes.withheld and notes.draft.read(source)
        elif address.startswith(IN_VAULT):
            source = address.removeprefix(IN_VAULT)
            committed = notes.draft.read(source)
            is_published = committed == notes.draft.working(source) and committed
        elif address in tracked:
            continue
        else:
            return None
        if not is_published:
            return None
        sources.add(source)
    return sources
