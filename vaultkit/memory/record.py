"""Each machine's record of what it mirrored. No machine writes another's."""

import datetime
import json
from dataclasses import dataclass, field
from typing import Any

from vaultkit.errors import future_format
from vaultkit.gitsync.draft import Draft
from vaultkit.memory.layout import is_fact_name
from vaultkit.text import decode, encode

FORMAT = 1
FOLDER = ".vaultkit/machines"


@dataclass
class SourceRecord:
    checked: str = ""  # ISO days
    changed: str = ""
    claims: dict[str, str] = field(default_factory=dict)  # name -> hash when last mirrored
    released: dict[str, str] = field(default_factory=dict)  # name -> the day it left the source
    lost: list[str] = field(default_factory=list)  # claims that went missing in a wipe
    withheld: dict[str, str] = field(default_factory=dict)  # name -> the kind of its secret
    index: str | None = None  # MEMORY.md as last mirrored: the base of the next merge


@dataclass
class Record:
    machine: str
    home: str = ""  # the home folder's own name, without its path
    sources: dict[str, SourceRecord] = field(default_factory=dict)

    @property
    def checked(self) -> datetime.date | None:
        return as_day(max((source.checked for source in self.sources.values()), default=""))

    @property
    def changed(self) -> datetime.date | None:
        return as_day(max((source.changed for source in self.sources.values()), default=""))

    def to_bytes(self) -> bytes:
        sources = {name: vars(source) for name, source in self.sources.items()}
        stored = {"format": FORMAT, "machine": self.machine, "home": self.home, "sources": sources}
        return json.dumps(stored, indent=1, sort_keys=True).encode() + b"\n"


@dataclass
class Records:
    readable: dict[str, Record] = field(default_factory=dict)
    damaged: list[str] = field(default_factory=list)  # machines' names
    too_new: dict[str, object] = field(default_factory=dict)  # machine -> format

    def own(self, machine: str) -> Record:
        """Refuses to go on from a record that a newer vaultkit wrote."""
        if machine in self.too_new:
            raise future_format(record_path(machine), self.too_new[machine], FORMAT)
        return self.readable.setdefault(machine, Record(machine))

    def of_source(self, source: str) -> dict[str, SourceRecord]:
        return {m: r.sources[source] for m, r in self.readable.items() if source in r.sources}


def record_path(machine: str) -> str:
    return f"{FOLDER}/{machine}.json"


def as_day(text: str) -> datetime.date | None:
    return datetime.date.fromisoformat(text) if text else None


def read_records(draft: Draft) -> Records:
    """`Draft(root)` gives the records in the checkout."""
    records = Records()
    for path in sorted(path for path in draft.listing(FOLDER) if path.endswith(".json")):
        machine = path[len(FOLDER) + 1 : -len(".json")]
        try:
            stored = json.loads(decode(draft.read(path) or b""))
            if stored["format"] > FORMAT:
                records.too_new[machine] = stored["format"]
            else:
                sources = {name: _source(value) for name, value in stored["sources"].items()}
                records.readable[machine] = Record(machine, str(stored["home"]), sources)
        except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
            records.damaged.append(machine)
    return records


def _source(stored: dict[str, Any]) -> SourceRecord:
    blank = vars(SourceRecord())
    source = SourceRecord(**{key: stored.get(key, default) for key, default in blank.items()})
    for key, default in blank.items():
        if not isinstance(getattr(source, key), str | None if default is None else type(default)):
            raise TypeError(key)
    names = (*source.claims, *source.released, *source.lost, *source.withheld)
    values = (*source.claims.values(), *source.withheld.values())
    if not all(map(is_fact_name, names)) or not all(isinstance(v, str) for v in values):
        raise ValueError("not a fact's name or hash")
    encode("".join((*names, source.index or "")))
    for day in (source.checked, source.changed, *source.released.values()):
        as_day(day)
    return source
