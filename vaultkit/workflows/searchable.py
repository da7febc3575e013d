"""The notes that search covers: the vault's, and those of an external continuity folder."""

import datetime
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from vaultkit.audit.survey import Survey
from vaultkit.continuity.drive import Drive, DriveError, some
from vaultkit.continuity.layout import DECISIONS, HANDOFFS, is_external, open_continuity
from vaultkit.files import read_note
from vaultkit.graph.cache import Shelf
from vaultkit.graph.fulltext import ASIDE, Document, FullText
from vaultkit.graph.index import digest_of
from vaultkit.graph.note import Note
from vaultkit.graph.walk import is_note
from vaultkit.notes.links import note_parts, texts_in
from vaultkit.notes.names import stem_of
from vaultkit.notes.properties import BadFrontmatter
from vaultkit.text import decode, plural, readable

BATCH_CHARS = 2_000_000
MAX_NAMES_CHARS = 2000
_DRIVE_BATCH = 64
_ADDRESS = re.compile(r"""\((?<=\]\()(https?://[^\s()]*+)(?: "[^"\n()]*+")?\)""")


class Searchable:
    """`versions` has the digest of each note's bytes."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._continuity = f"{survey.context.settings.continuity}/"
        index = survey.index
        paths = [path for path in index.notes if is_note(path) and not self._is_hidden(path)]
        self.versions = {p: index.digests[p] for p in paths if not index.notes[p].unreadable}
        unread = [path for path in paths if index.notes[path].unreadable]
        if unread := [p for p in (*index.closed_folders, *unread) if not survey.scope.is_quiet(p)]:
            survey.warnings.append(
                f"Not searched, because unreadable: {some(unread)}. `vaultkit check` says why."
            )
        # The stamp, digest, note and bytes of each external note.
        self._external: dict[str, tuple[object, bytes, tuple[object, ...], bytes]] = {}
        if is_external(survey.context):
            self._add_external()

    def note(self, path: str) -> Note:
        if path in self._external:
            return tuple.__new__(Note, self._external[path][2])
        return self._survey.index.notes[path]

    def days(self) -> dict[str, datetime.date]:
        return {path: day for path in self.versions if (day := self.note(path).date)}

    def continuity_kind(self, path: str) -> Literal["handoff", "decision"] | None:
        if not path.startswith(self._continuity) or path.endswith("/README.md"):
            return None
        folder = path.removeprefix(self._continuity).partition("/")[0].lower()
        return "handoff" if folder == HANDOFFS else "decision" if folder == DECISIONS else None

    def bring_up_to_date(self, store: FullText) -> None:
        known = store.versions()
        if gone := known.keys() - self.versions.keys():
            store.update([], remove=gone)
        changed = [path for path, version in self.versions.items() if known.get(path) != version]
        batch, size = [], 0
        for document in self._documents(changed):
            batch.append(document)
            size += len(document.body)
            if size > BATCH_CHARS:
                store.update(batch)
                batch, size = [], 0
        if batch:
            store.update(batch)

    def _is_hidden(self, path: str) -> bool:
        """Excluding the mirror from Obsidian's own search must not hide it from agents."""
        survey = self._survey
        return survey.scope.is_excluded(path) and not (
            survey.is_found_by_place(path) or survey.context.settings.is_session(path)
        )

    def _documents(self, paths: list[str]) -> Iterator[Document]:
        progress, root = self._survey.progress, self._survey.context.root
        for done, path in enumerate(paths, 1):
            if progress:
                progress(done, len(paths))
            try:
                data = self._external[path][3] if path in self._external else read_note(root / path)
            except OSError:  # it went since the scan
                del self.versions[path]
                continue
            yield _document(path, self.note(path), data)

    def _add_external(self) -> None:
        """What the drive gave before is searched while it is away."""
        context, warnings = self._survey.context, self._survey.warnings
        folder = context.machine.continuity
        if folder and folder.is_relative_to(context.root):
            self._continuity = f"{folder.relative_to(context.root).as_posix()}/"
            return
        self._continuity = f"{folder.as_posix()}/" if folder else self._continuity
        shelf = Shelf(context.root, "continuity")
        stored = shelf.read()
        self._external = {p: entry for p, entry in stored.items() if p.startswith(self._continuity)}
        try:
            self._read_drive(open_continuity(context))
        except DriveError as error:
            kept = plural(len(self._external), "note")
            done = f"Searched the last copy of its {kept}" if self._external else "Not searched"
            warnings.append(f"{done}: {error}")
        fresh = {path: entry for path, entry in self._external.items() if stored.get(path) != entry}
        shelf.write(fresh, remove=stored.keys() - self._external.keys())
        self.versions |= {path: entry[1] for path, entry in self._external.items()}

    def _read_drive(self, drive: Drive) -> None:
        from vaultkit.graph.parse import parse_note

        prefix, deadline = self._continuity, time.monotonic() + 2 * drive.seconds
        stats = drive.stats(drive.notes())
        known = self._external = {
            prefix + path: self._external[prefix + path]
            for path in stats
            if prefix + path in self._external
        }
        changed = [p for p in stats if prefix + p not in known or known[prefix + p][0] != stats[p]]
        changed.sort(key=lambda path: stats[path][1])
        while changed and time.monotonic() < deadline and not drive.stalled:
            for path, data in drive.read_many(changed[-_DRIVE_BATCH:]).items():
                note = tuple(parse_note(path, data))
                known[prefix + path] = (stats[path], digest_of(data), note, data)
            del changed[-_DRIVE_BATCH:]
        self._survey.warnings += drive.warnings()
        if changed:
            self._survey.warnings.append(
                f"The continuity folder is slow: {plural(len(changed), 'note')} not read yet. "
                "Search again to read more."
            )


def _document(path: str, note: Note, data: bytes) -> Document:
    from vaultkit.notes.flat import quick_properties

    block, body, _ = note_parts(readable(decode(data)))
    if block:
        with suppress(BadFrontmatter):
            block = " · ".join(filter(None, texts_in(quick_properties(block))))
    # Addresses can be searched, but would crowd the words out of a snippet.
    aside = " · ".join(filter(None, (block, *_ADDRESS.findall(body))))
    text = _ADDRESS.sub("", body).replace(ASIDE, " ").strip() + ASIDE + aside
    names = dict.fromkeys((note.title, readable(stem_of(path)), note.name, *note.aliases))
    return Document(path, digest_of(data), "\n".join(names)[:MAX_NAMES_CHARS], text)
