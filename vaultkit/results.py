"""What every write to the vault reports, and results as JSON."""

import datetime
from dataclasses import dataclass, fields, is_dataclass
from pathlib import PurePath
from typing import Any


@dataclass(frozen=True, kw_only=True)
class WriteResult:
    """`landed`: it is in the checkout. `finished`: nothing is left for a later run to do."""

    commit: str | None = None
    landed: bool = False
    pushed: bool = False
    finished: bool = True
    changed: tuple[str, ...] = ()
    pulled: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    dry_run: bool = False


def to_plain(value: object) -> Any:
    """The `default` for `json.dumps`: one level of a result, a date or a path."""
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, PurePath):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")
