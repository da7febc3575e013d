"""Narrows a search to one project, some kinds of note, or a range of days."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple, get_args

from vaultkit.core.base.dates import parse_date
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.results.reading import Kind
from vaultkit.core.base.text import one_line, plural, shortened
from vaultkit.services.search.searchable import Searchable

KINDS: tuple[str, ...] = get_args(Kind)


class Filters(NamedTuple):
    """What a note must be to count. `since` and `until` include their own days."""

    project: str | None = None
    kinds: frozenset[str] = frozenset()
    since: datetime.date | None = None
    until: datetime.date | None = None

    @classmethod
    def parse(
        cls,
        project: str | None,
        kinds: str | Sequence[str],
        since: datetime.date | str | None,
        until: datetime.date | str | None,
    ) -> "Filters":
        """Read the filters as the user gave them, and refuse any that nothing could pass."""
        if project is not None and not project.strip():
            problem = "The project's name is empty."
            raise VaultkitError("bad-filter", problem, "Give its name, or leave --project out.")
        first = None if since is None else parse_date(since, "--since")
        last = None if until is None else parse_date(until, "--until")
        if first and last and first > last:
            problem = f"--since {first} is later than --until {last}."
            raise VaultkitError("bad-filter", problem, "Give the earlier day as --since.")
        return cls(project and one_line(project), _kinds(kinds), first, last)

    def passing(self, notes: Searchable) -> set[str]:
        """Return the paths of the notes that pass. A warning tells of undated ones left out."""
        paths = list(notes.versions)
        if self.project:
            from vaultkit.services.search.belonging import notes_of_project

            paths = notes_of_project(notes, self.project)
        if self.kinds:
            paths = [path for path in paths if notes.kind(path) in self.kinds]
        if not self.since and not self.until:
            return set(paths)
        days = {path: day for path in paths if (day := notes.day(path))}
        # Most plain notes have no date, so that is worth a word only when it may surprise.
        undated = len(paths) - len(days)
        if undated and (self.kinds or not days):
            notes.survey.warnings.append(
                f"Left out {plural(undated, 'note')} with no date. "
                "Search without --since and --until to include them."
            )
        first, last = self.since or datetime.date.min, self.until or datetime.date.max
        return {path for path, day in days.items() if first <= day <= last}


def _kinds(given: str | Sequence[str]) -> frozenset[str]:
    """Read kinds that are listed, or joined by commas, in the singular or the plural."""
    kinds = set()
    for text in [given] if isinstance(given, str) else given:
        for name in text.split(","):
            kind = name.strip().lower().removesuffix("s")
            if kind not in KINDS:
                problem = f"There is no kind of note called {shortened(name, 40)!r}."
                raise VaultkitError("bad-filter", problem, f"Give one of: {', '.join(KINDS)}.")
            kinds.add(kind)
    return frozenset(kinds)
