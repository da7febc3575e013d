"""When each line of a note was written.

A commit that added a line, a check that saw it, and its file's time each show that the line is at
least that old, so the earliest wins. A line is identified by its words without its paths, so
correcting one path does not change the age of anything else on that line.
"""

import datetime
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from vaultkit.core.base.cache import Cache
from vaultkit.core.base.dates import written_date
from vaultkit.core.base.text import split_lines
from vaultkit.core.git.project_history import ProjectHistory, added_lines
from vaultkit.services.checks.loaded import LoadedFile
from vaultkit.services.checks.prose import Prose, ProseLine
from vaultkit.services.checks.staleness.findings import iso_day
from vaultkit.services.checks.staleness.mentions import Mention, mentions_in, without_paths

_DATE_PROPERTIES = ("modified", "updated", "last_updated", "date", "created")
_VERSIONS_KEPT = 20
MAX_LINES = 3_000  # a longer note is a listing or a dump
# A line's date is only an upper bound, and the line may be up to this much older.
DOUBT_SECONDS = 90 * 86_400
# A time, and a line that existed then.
DatedLine = tuple[float, str]


class LineDates:
    """Lines of notes, each with the earliest time at which it is known to have existed."""

    def __init__(self, lines: Iterable[DatedLine] = ()) -> None:
        self._times: dict[str, float] = {}
        for time, written in lines:
            text = written.rstrip("\r\n")
            self._times[text] = min(time, self._times.get(text, time))
        self._by_words: dict[str, list[DatedLine]] = {}
        for time, text in sorted((time, text) for text, time in self._times.items()):
            self._by_words.setdefault(without_paths(text), []).append((time, text))

    def versions_of(self, text: str) -> list[DatedLine]:
        """Return the lines that have this one's words apart from their paths, the oldest first."""
        return self._by_words.get(without_paths(text), [])

    def worth_keeping(self, text: str) -> list[DatedLine]:
        """Return a line itself and its oldest versions. One that is only a path has thousands."""
        own = [(self._times[text], text)] if text in self._times else []
        return own + self.versions_of(text)[:_VERSIONS_KEPT]


class DatedNote:
    """A note, with what it mentions and the age of each line."""

    def __init__(
        self, file: LoadedFile, histories: list[LineDates], seen_before: Iterable[DatedLine]
    ) -> None:
        self.file = file
        self.prose = Prose(file.path.name, "".join(split_lines(file.text)[:MAX_LINES]))
        seen_now = ((file.modified, line.source) for line in self.prose.lines)
        self._own = LineDates([*seen_before, *seen_now])
        self._histories = histories

    @cached_property
    def mentions(self) -> list[Mention]:
        return mentions_in(self.prose)

    def to_remember(self) -> list[DatedLine]:
        """Return what a later check needs in order to know these lines after the file is edited."""
        texts = {line.source for line in self.prose.lines}
        kept: set[DatedLine] = set()
        for text in {without_paths(text): text for text in texts}.values():
            kept.update(self._own.versions_of(text))
        for history in self._histories:
            for text in texts:
                kept.update(history.worth_keeping(text))
        return sorted(kept)

    def written(self, line: ProseLine, mention: str = "") -> float:
        """Return when a line was written, or when a mention was written into it."""
        seen = self.first_seen(line, mention)
        if seen > self._oldest:  # it was seen to arrive, which beats any date in the text
            return seen
        return min(seen, _latest_day(line.days_nearby, seen) or self._stated or seen)

    def mentioned(self, mention: Mention) -> float:
        """Return the latest time at which a mention may have been written."""
        return self.written(mention.line, mention.written)

    def mentioned_after(self, mention: Mention) -> float:
        """Return the earliest time at which a mention may have been written."""
        return self.mentioned(mention) - (0 if self.is_known(mention.line) else DOUBT_SECONDS)

    def is_known(self, line: ProseLine) -> bool:
        """Say whether a line was seen to arrive. Otherwise it may be far older than its date."""
        return self.first_seen(line) > self._oldest

    @cached_property
    def last_written(self) -> float:
        """When the note's words last changed."""
        newest = max(map(self.first_seen, self.prose.lines), default=self.file.modified)
        if newest <= self._oldest and self._stated:
            return min(newest, self._stated)
        return newest

    def first_seen(self, line: ProseLine, mention: str = "") -> float:
        """Return the earliest time at which a line is known to have existed."""
        earliest = self.file.modified
        for source in (self._own, *self._histories):
            versions = source.versions_of(line.source)
            earliest = min(earliest, next((t for t, text in versions if mention in text), earliest))
        return earliest

    @cached_property
    def _oldest(self) -> float:
        return min(map(self.first_seen, self.prose.lines), default=self.file.modified)

    @cached_property
    def _stated(self) -> float | None:
        """The latest date that the note gives, in its properties or its text."""
        modified = self.file.modified
        times = [_moment(self.prose.fields.get(name, "")) for name in _DATE_PROPERTIES]
        days = [day for line in self.prose.lines for day in line.days_nearby]
        times.append(_latest_day(days, modified))
        return max(filter(None, times), default=None)


def dated_notes(
    project: Path, past: ProjectHistory | None, files: list[LoadedFile], mirror: Path | None
) -> list[DatedNote]:
    """Date the lines of each file, and remember those dates for when the file has been edited."""
    mirrored = LineDates()
    if mirror and any(file.is_memory for file in files):
        mirrored = LineDates(added_lines(mirror, ["."]))
    tracked = LineDates()
    if past:
        real_paths = (file.path.resolve() for file in files)
        inside = [
            path.relative_to(past.top) for path in real_paths if path.is_relative_to(past.top)
        ]
        tracked = LineDates(added_lines(past.top, [path.as_posix() for path in inside]))
    cache = Cache(project, "line-dates")
    notes = []
    for file in files:
        histories = []
        if file.is_memory:
            histories.append(mirrored)
        if past and file.path.resolve().is_relative_to(past.top):
            histories.append(tracked)
        seen_before = cache.find(str(file.path)) or ()
        notes.append(DatedNote(file, histories, seen_before))
    cache.keep_only({path for path in cache if Path(path).exists()})
    for note in notes:
        cache.put(str(note.file.path), note.to_remember())
    cache.save()
    return notes


def end_of_day(day: str) -> float | None:
    with suppress(ValueError, OverflowError, OSError):
        date = datetime.date.fromisoformat(day)
        return datetime.datetime.combine(date, datetime.time.max).timestamp()
    return None


def _moment(written: str) -> float | None:
    """Return a property's time, or the end of its day if it has no time."""
    if not written:
        return None
    if len(written) > len("YYYY-MM-DD"):
        with suppress(ValueError, OverflowError, OSError):
            return datetime.datetime.fromisoformat(written).timestamp()
    day = written_date(written)
    return end_of_day(day.isoformat()) if day else None


def _latest_day(days: list[str], not_after: float) -> float | None:
    """Return the end of the latest day. One after `not_after` is a plan, and is left out."""
    past_days = (day for day in days if day <= iso_day(not_after))
    return max(filter(None, map(end_of_day, past_days)), default=None)
