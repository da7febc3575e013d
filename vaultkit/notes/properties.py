"""A note's frontmatter, read as typed: `No` and `12:30` stay text."""

import re
from collections.abc import Mapping
from typing import Any

from vaultkit.text import readable

MAX_FRONTMATTER_CHARS = 200_000
MAX_DEPTH = 32
MAX_VALUES = 50_000
MAX_EXPANDED_CHARS = 5 * MAX_FRONTMATTER_CHARS

_OPENING = re.compile(r"---[ \t]*(?:\r\n|\n|\r)")
_CLOSING = re.compile(r"---(?<=[\r\n]---)[ \t]*(?:\r\n|\n|\r|\Z)")


class BadFrontmatter(ValueError):
    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line


def split_frontmatter(text: str) -> tuple[str | None, str]:
    """The text between the `---` lines (None without them), and the body after them."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return None, text
    return text[opening.end() : closing.start()], text[closing.end() :]


def parse_properties(block: str) -> dict[str, Any]:
    """Every value is text, a list or a dict. Raises BadFrontmatter."""
    import yaml

    if len(block) > MAX_FRONTMATTER_CHARS:
        raise BadFrontmatter(f"it is longer than {MAX_FRONTMATTER_CHARS:,} characters")
    try:
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        value = _build(yaml.parse(readable(block), loader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        reason = getattr(error, "problem", None) or "it holds a control character"
        raise BadFrontmatter(reason, mark.line + 2 if mark else 1) from error
    if value and not isinstance(value, dict):
        raise BadFrontmatter("it is not a list of `key: value` lines")
    return value or {}


def properties_of(text: str) -> dict[str, Any]:
    """A whole note's properties; none when they are missing or invalid."""
    block, _ = split_frontmatter(text)
    try:
        return parse_properties(block) if block else {}
    except BadFrontmatter:
        return {}


def dump_properties(values: Mapping[str, object]) -> str:
    """YAML lines, in order, for a block that vaultkit writes itself."""
    from frontmatter.default_handlers import YAMLHandler

    if not values:
        return ""
    return YAMLHandler().export(dict(values), sort_keys=False, width=2**30) + "\n"


def _build(events: Any) -> Any:
    """Build from events: YAML's own composer recurses, and expands aliases without bound."""
    top: list[Any] = []
    stack: list[tuple[list[Any], Any, int, int, int]] = []
    anchors: dict[str, tuple[Any, int, int, int]] = {}
    count = chars = 0
    tallest = 0  # how many levels the deepest value in `top` has
    for event in events:
        kind = type(event).__name__
        counted, written, height = count, chars, 0
        if kind == "ScalarEvent":
            value, count, chars = event.value, count + 1, chars + len(event.value)
        elif kind == "AliasEvent":
            if event.anchor not in anchors:
                raise BadFrontmatter("a value starts with `*`", event.start_mark.line + 2)
            value, size, length, height = anchors[event.anchor]
            count, chars = count + size, chars + length
        elif kind in ("MappingStartEvent", "SequenceStartEvent"):
            stack.append((top, event, count, chars, tallest))
            top, count, tallest = [], count + 1, 0
            _within_limits(count, chars, len(stack))
            continue
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            value, height = top, tallest + 1
            if kind == "MappingEndEvent":
                value = {_key(key): item for key, item in zip(top[::2], top[1::2], strict=True)}
            top, event, counted, written, tallest = stack.pop()
        else:
            continue
        _within_limits(count, chars, len(stack) + height)
        if event.anchor and kind != "AliasEvent":
            anchors[event.anchor] = (value, count - counted, chars - written, height)
        top.append(value)
        tallest = max(tallest, height)
    return top[0] if top else None


def _key(key: Any) -> str:
    """`{{date}}` is a map as a key. Cut short: its quotes would double at each level."""
    return key if isinstance(key, str) else str(key)[:200]


def _within_limits(count: int, chars: int, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise BadFrontmatter(f"it nests more than {MAX_DEPTH} levels deep")
    if count > MAX_VALUES:
        raise BadFrontmatter(f"it expands to more than {MAX_VALUES:,} values")
    if chars > MAX_EXPANDED_CHARS:
        raise BadFrontmatter(f"it expands to more than {MAX_EXPANDED_CHARS:,} characters")
