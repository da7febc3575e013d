"""The one pass that masks every text in a result or an error, whichever command made it."""

from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path, PurePath
from typing import Any, TypeVar, cast

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.results import ALREADY_MASKED
from vaultkit.core.secrets.masker import Masker

T = TypeVar("T")

_NOT_MASKED = (
    "The secret scanner did not load, so no secret in this reply is masked. Reinstall vaultkit."
)


def masked_call(call: Callable[[], T], vault: Path | None) -> T:
    """Return a call's result, or raise its refusal, with each secret masked."""
    try:
        result = call()
    except VaultkitError as error:
        error.message, error.fix = masked((error.message, error.fix), vault)
        error.args = (error.code, error.message, error.fix)
        raise
    return masked(result, vault)


def masked(value: T, vault: Path | None = None) -> T:
    """Mask each text and path in a value, through its dataclasses, tuples, lists and dicts.

    Without a scanner the value comes back as it is, with a warning if it has a place for one: an
    error here would hide that a write has been saved.
    """
    texts: dict[str, None] = {}
    _collect([value], texts)
    try:
        with Masker(vault) as masker:
            changes = masker.changes(texts)
    except VaultkitError:
        result: Any = value
        if hasattr(result, "warnings"):
            result = replace(result, warnings=(*result.warnings, _NOT_MASKED))
        return cast(T, result)
    return cast(T, _with(changes, value)) if changes else value


def _collect(values: Iterable[Any], texts: dict[str, None]) -> None:
    for value in values:
        if isinstance(value, str):
            texts[value] = None
        elif value is None or isinstance(value, int):  # a shortcut, for 100,000 findings
            continue
        elif names := _fields_to_mask(value.__class__):
            _collect([getattr(value, name) for name in names], texts)
        elif isinstance(value, tuple | list):
            _collect(value, texts)
        elif isinstance(value, dict):
            _collect(value.values(), texts)
        elif isinstance(value, PurePath):
            texts[str(value)] = None


def _with(changes: dict[str, str], value: Any) -> Any:
    if isinstance(value, str):
        return changes.get(value, value)
    if names := _fields_to_mask(value.__class__):
        return replace(value, **{name: _with(changes, getattr(value, name)) for name in names})
    if isinstance(value, tuple | list):
        make = getattr(value, "_make", type(value))  # a named tuple has `_make`
        return make(_with(changes, item) for item in value)
    if isinstance(value, dict):
        return {key: _with(changes, item) for key, item in value.items()}
    if isinstance(value, PurePath):
        return type(value)(changes.get(str(value), value))
    return value


@cache
def _fields_to_mask(kind: type) -> tuple[str, ...]:
    found = fields(kind) if is_dataclass(kind) else ()
    return tuple(field.name for field in found if field.metadata != ALREADY_MASKED)
