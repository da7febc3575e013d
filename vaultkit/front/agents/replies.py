"""Results as the text of an MCP reply: the command's JSON, within a size that agents accept."""

import json
from typing import Any

from vaultkit.core.base.results import SCHEMA, to_plain

# Claude Code refuses a reply of over 25,000 tokens. UTF-8 bytes track tokens in any script.
MAX_BYTES = 36_000
_PAGE_BYTES = 20_000


def reply(result: object) -> str:
    """Return a result as JSON. Long lists and texts are cut to fit, and `cut` names them."""
    values = {"schema": SCHEMA, **json.loads(_dumped(result))}
    text, items = _dumped(values), 256
    while len(text.encode()) > MAX_BYTES and items:
        cut: dict[str, str] = {}
        text = _dumped({**_shrunk(values, items, cut, ""), "cut": cut})
        items //= 2
    return text


def page(text: str, offset: int) -> str:
    """Return as much of the text, from `offset` on, as one reply holds."""
    piece = text[offset : offset + _PAGE_BYTES]
    while (size := len(_dumped(piece).encode())) > _PAGE_BYTES:
        piece = piece[: len(piece) * _PAGE_BYTES // size]
    return piece


def _shrunk(value: Any, items: int, cut: dict[str, str], name: str) -> Any:
    if isinstance(value, dict):
        return {key: _shrunk(item, items, cut, key) for key, item in value.items()}
    if isinstance(value, list):
        if len(value) > items:
            cut[name] = f"the first {items:,} of {len(value):,}"
        return [_shrunk(item, items, cut, name) for item in value[:items]]
    if isinstance(value, str):
        kept = page(value, 0) if name == "text" else value[:1_000]
        if kept != value:
            cut[name] = f"the first {len(kept):,} of {len(value):,} characters"
        return kept
    return value


def _dumped(value: object) -> str:
    text = json.dumps(value, default=to_plain, ensure_ascii=False)
    return text.encode(errors="replace").decode()  # a file name may hold stray bytes
