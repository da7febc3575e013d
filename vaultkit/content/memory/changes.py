"""What auto-sync removed or replaced in agent memory, kept so that it can be told and undone."""

import datetime
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict, dataclass, field

from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.ledger import Ledger, open_ledger
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import home_relative
from vaultkit.core.base.text import plural, some
from vaultkit.core.context import Context

_TOLD_KEPT = 50
_FACTS_NAMED = 12
_LOCK_SECONDS = 1.0


@dataclass
class Change:
    """All that happened to one memory folder between two briefs."""

    number: int
    source: str  # as records name it
    folder: str  # the agent's
    day: str = ""
    before: dict[str, str] = field(default_factory=dict)  # name -> its earlier bytes, as Latin-1
    after: dict[str, str | None] = field(default_factory=dict)  # name -> its new hash
    lines: list[str] = field(default_factory=list)  # that left MEMORY.md
    has_other_lines: bool = False  # some of which were no removed fact's entries
    is_told: bool = False

    def add(self, name: str, old: bytes, new: str | None) -> None:
        self.before.setdefault(name, old.decode("latin-1"))
        self.after[name] = new

    def old_text(self, name: str) -> bytes:
        return self.before[name].encode("latin-1")

    def notice(self) -> str:
        """The command comes first, since a long warning is cut at its end."""
        replaced = [name for name, new in self.after.items() if new]
        replaced += [f"lines of {INDEX_NAME}"] * self.has_other_lines
        kinds = {"Removed": [name for name, new in self.after.items() if not new]}
        kinds["Replaced"] = replaced
        lists = (f"{kind}: {some(names, _FACTS_NAMED)}." for kind, names in kinds.items() if names)
        count = plural(len(self.after) + self.has_other_lines, "file")
        return (
            f"On {self.day}, auto-sync changed {count} in {home_relative(self.folder)} to follow "
            f"the vault. `vaultkit restore --undo {self.number}` undoes that. {' '.join(lists)}"
        )


def untold_change(ledger: Ledger, source: str, folder: str) -> Change:
    """Return the change that further work on a folder adds to. `keep_change` stores it."""
    changes = _changes(ledger)
    found = (c for c in changes if (c.source, c.folder) == (source, folder) and not c.is_told)
    number = max((change.number for change in changes), default=0) + 1
    change = next(found, Change(number, source, folder))
    change.day = str(datetime.date.today())
    return change


def keep_change(ledger: Ledger, change: Change) -> None:
    """Store a change. It can be undone until many later ones have been told."""
    kept = [found for found in _changes(ledger) if found.number != change.number]
    kept += [change] if change.after or change.has_other_lines else []
    forgotten = [found.number for found in kept if found.is_told][:-_TOLD_KEPT]
    ledger.changes = [asdict(found) for found in kept if found.number not in forgotten]


def find_change(ledger: Ledger, number: int) -> Change:
    for change in _changes(ledger):
        if change.number == number:
            return change
    raise VaultkitError(
        "bad-choice",
        f"This machine has no change {number} to undo.",
        "Give the number that a brief named. `vaultkit restore NOTE` brings back a deleted fact.",
    )


def tell_changes(context: Context, ledger: Ledger, sources: list[str], is_read: bool) -> list[str]:
    """Word the changes to these sources that no brief has named. Once read, they count as told."""
    untold = [c for c in _changes(ledger) if c.source in sources and not c.is_told]
    if untold and is_read:
        # One that cannot be marked, or has grown meanwhile, is told again.
        with suppress(OSError), open_ledger(context, _LOCK_SECONDS) as latest:
            for stored in latest.changes:
                stored["is_told"] |= Change(**stored) in untold
    return [change.notice() for change in untold]


def _changes(ledger: Ledger) -> list[Change]:
    return [Change(**deepcopy(stored)) for stored in ledger.changes]
