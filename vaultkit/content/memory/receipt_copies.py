"""Copies this machine's receipts to the mirror.

A review stays on this machine unless every note and project that it quotes may be published, and
its file in the vault is stored as safely as they are.
"""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.layout import read_committed
from vaultkit.content.memory.receipts import (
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
from vaultkit.core.git.privacy import Privacy, plainly_tracked
from vaultkit.core.projects.project import Project
from vaultkit.core.secrets.detect import secrets_in


class _Unpublished(NamedTuple):
    """A review that the vault lacks."""

    name: str  # of its file, in the project's folder of the mirror
    stored: ReceiptFile  # what that file holds now
    id: str
    review: Review


def publish_receipts(context: Context, survey: SourceSurvey) -> list[str]:
    """Write a project's new reviews to the draft. Return a warning for each file that failed."""
    draft, warnings = survey.draft, list[str]()
    waiting = list(_unpublished(context, survey, warnings))
    files: dict[str, ReceiptFile] = {}
    for one in _publishable(context, survey, waiting) if waiting else ():
        files[one.name] = files.get(one.name, one.stored).updated({one.id: one.review})
    for name, file in files.items():
        path, data = survey.path(name), file.to_bytes()
        if secrets_in(data):
            warnings.append(f"{path} was not written, since it would seem to hold a secret.")
        else:
            draft.write(path, data, survey.origin(name), replaces=draft.working(path))
    return warnings


def _unpublished(
    context: Context, survey: SourceSurvey, warnings: list[str]
) -> Iterator[_Unpublished]:
    place = survey.place
    files = receipt_files(local_folder(place.root))
    remotes = {"", place.project.remote, *place.remotes}
    blobs = survey.draft.listing(survey.path(MIRROR_FOLDER)) if files else {}
    for file in files:
        reading: Path | str = home_relative(file)
        try:
            local = read_receipts(file)
            name = f"{MIRROR_FOLDER}/{file_name(local.note, context.machine.name)}"
            reading = path = survey.path(name)
            data = read_committed(survey.draft, path, blobs[path]) if path in blobs else None
            stored = parse_receipts(data, path) if data else ReceiptFile(local.note, {})
        except Damaged:
            warnings.append(f"{reading} is damaged, so it is not mirrored. Restore or delete it.")
        except VaultkitError as error:
            warnings.append(str(error))
        else:
            if file.name in (file_name(local.note, remote) for remote in remotes):
                for id, review in stored.updated(local.reviews).reviews.items():
                    if stored.reviews.get(id) != review:
                        yield _Unpublished(name, stored, id, review)


def _publishable(
    context: Context, survey: SourceSurvey, waiting: list[_Unpublished]
) -> Iterator[_Unpublished]:
    accepts = cache(lambda repo: context.accepts(Project.at(typed_path(repo))))
    words_of = cache(partial(_words_of, survey))
    quoted = {note for one in waiting for note in notes_quoted(one.stored.note, one.review)}
    files = set() if survey.place.is_home else set(filter(is_in_project, quoted))
    tracked = plainly_tracked(survey.place.root, files) if files else files
    candidates = [
        (one, survey.path(one.name), sources)
        for one in waiting
        if all(accepts(claim.repo) for claim in one.review.claims if claim.repo)
        and (sources := _sources(survey, notes_quoted(one.stored.note, one.review), tracked))
        and all(claim.says in words_of(one.stored.note) for claim in one.review.claims)
    ]
    if not candidates:
        return
    privacy, paths = Privacy(survey.draft), {path for _, path, _ in candidates}
    ignored = privacy.committed.ignored(paths) if privacy.committed else set()
    filters = privacy.filters(*paths.union(*(sources for *_, sources in candidates)))
    for one, path, sources in candidates:
        if path not in ignored and {*map(filters.get, sources)} <= {None, filters.get(path)}:
            yield one


def _words_of(survey: SourceSurvey, address: str) -> str:
    """Return a note's folded text. Words that it has lost may date from when it was private."""
    if address.startswith(IN_MEMORY):
        texts = [survey.copy(name) for name in (address.removeprefix(IN_MEMORY), INDEX_NAME)]
    else:
        texts = [read_if_present(survey.place.root / address)]
    return " ".join(one_line(readable(decode(data or b""))) for data in texts)


def _sources(survey: SourceSurvey, addresses: set[str], tracked: set[str]) -> set[str] | None:
    """Return the vault's paths for some notes, or None if one of them is not published."""
    # The words of a project's files, and its code, are stored as safely as its memory is.
    sources = {survey.path(INDEX_NAME)}
    for address in addresses:
        if address.startswith(IN_MEMORY):
            name = address.removeprefix(IN_MEMORY)
            source = survey.path(name)
            is_published = name not in survey.own.withheld and survey.draft.read(source)
        elif address.startswith(IN_VAULT):
            source = address.removeprefix(IN_VAULT)
            committed = survey.draft.read(source)
            is_published = committed == survey.draft.working(source) and committed
        elif address in tracked:
            continue
        else:
            return None
        if not is_published:
            return None
        sources.add(source)
    return sources
