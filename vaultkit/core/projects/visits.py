"""`checkouts.json`: where vaultkit has run here, and the owner's answers to "the same project?"."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

from vaultkit.core.base.checkouts import stamp_of
from vaultkit.core.base.errors import TooNew, VaultkitError
from vaultkit.core.base.machine import editing_settings, state_folder
from vaultkit.core.base.statefile import Damaged, JsonFormat, Values
from vaultkit.core.projects.identity import Sighting

_VISITS_KEPT = 500


@dataclass(frozen=True)
class Visits:
    """`answers` maps a project's key to other projects' names, and each to whether it is that."""

    seen: tuple[Sighting, ...] = ()  # oldest first
    answers: dict[str, dict[str, bool]] = field(default_factory=dict)
    too_new: VaultkitError | None = None  # a later vaultkit wrote the file, so it is left alone

    def with_clue(self, clue: str) -> list[Sighting]:
        """Return the visits that have this path or fingerprint."""
        return self._by_clue.get(clue, []) if clue else []

    @cached_property
    def _by_clue(self) -> dict[str, list[Sighting]]:
        found: dict[str, list[Sighting]] = {}
        for visit in self.seen:
            for clue in (visit.path, visit.fingerprint):
                found.setdefault(clue, []).append(visit)
        return found


def _parse(stored: Values) -> Visits:
    seen = tuple(Sighting(*map(str, visit)) for visit in stored["visits"])
    return Visits(seen, {key: dict(each) for key, each in stored.get("answers", {}).items()})


_FORMAT = JsonFormat(1, _parse)


def read_visits() -> Visits:
    """Read the file. One that is damaged counts as empty, so its questions are asked again."""
    path = _path()
    return _read(path, stamp_of([path]))


def add_visit(visit: Sighting) -> None:
    """Remember a checkout. The next visit says the same, so a failure is passed over."""
    visits = read_visits()
    if not visits.too_new and visit not in visits.seen:
        with suppress(VaultkitError):
            _change(lambda old: replace(old, seen=(*old.seen, visit)[-_VISITS_KEPT:]))


def add_answers(key: str, answers: Mapping[str, bool]) -> None:
    """Keep the owner's answers about one project, each in place of an earlier one."""

    def answered(old: Visits) -> Visits:
        return replace(old, answers=old.answers | {key: {**old.answers.get(key, {}), **answers}})

    _change(answered)


def _change(change: Callable[[Visits], Visits]) -> None:
    with editing_settings(_path()):
        _read.cache_clear()  # two writes in one tick of the clock can leave one stamp
        old = read_visits()
        if old.too_new:
            raise old.too_new
        new = change(old)
        _FORMAT.write(_path(), {"visits": [seen[:3] for seen in new.seen], "answers": new.answers})


@lru_cache(maxsize=1)
def _read(path: Path, stamp: int) -> Visits:
    try:
        return _FORMAT.read(path) or Visits()
    except TooNew as too_new:
        return Visits(too_new=too_new)
    except (OSError, Damaged):
        return Visits()


def _path() -> Path:
    return state_folder() / "checkouts.json"
