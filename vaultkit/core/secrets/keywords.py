"""Finds the plain words without which a regular expression cannot match.

Looking for a word is far quicker than compiling the expression. Whatever this reader does not
know as plain text, it takes to stand for any text, so it can only ask for too little.
"""

import re
from collections import deque

# Every text holds the empty word.
ANY_TEXT = ("",)

_PART = re.compile(
    r"""(?xs)
      \[ \^? \]? (?:\\.|[^\]\\])* \]                            # a set of characters
    | \( (?: \? (?:P<\w+> | [a-zA-Z-]*:) | (?!\?) )             # the opening of a group
    | \(\? [a-zA-Z]+ \)                                         # flags
    | (?: [?*+] | \{\d*(?:,\d*)?\} ) [?+]?                      # a repeat
    | \\ (?: x\w\w | \d+ | . )                                  # an escape
    | .
    """
)
_REPEAT = re.compile(r"[?*+]|\{\d*(?:,\d*)?\}")
_AT_LEAST_ONCE = re.compile(r"\+|\{0*[1-9]")
# Verbose mode, look-around, comments and conditions change what the text around them means.
_UNREAD_SYNTAX = re.compile(r"\(\?(?:[a-zA-Z-]*x|[=!<#>(]|P=)")


def keywords_of(pattern: str) -> tuple[str, ...]:
    """Return lower-case words of which every match of a valid `pattern` holds at least one."""
    if _UNREAD_SYNTAX.search(pattern):
        return ANY_TEXT
    return _read_alternatives(deque(_PART.findall(pattern)))


def _read_alternatives(parts: deque[str]) -> tuple[str, ...]:
    """Read `a|b|c` and the bracket that closes it."""
    words = _read_sequence(parts)
    while parts and parts.popleft() == "|":
        words += _read_sequence(parts)
    return words


def _read_sequence(parts: deque[str]) -> tuple[str, ...]:
    """Read one alternative. Of all that it requires, the longest words rule out the most."""
    required: list[tuple[str, ...]] = [ANY_TEXT]
    word = ""
    while parts and parts[0] not in ("|", ")"):
        part = parts.popleft()
        is_group = part.startswith("(") and not part.endswith(")")
        group_words = _read_alternatives(parts) if is_group else ANY_TEXT
        repeat = parts.popleft() if parts and _REPEAT.match(parts[0]) else ""
        if not repeat or _AT_LEAST_ONCE.match(repeat):
            required.append(group_words)
        if not repeat and _is_plain_character(part):
            word += part[-1].lower()
            required.append((word,))
        else:
            word = ""
    return max(required, key=lambda words: min(map(len, words)))


def _is_plain_character(part: str) -> bool:
    if not part.isascii():
        return False
    if part.startswith("\\"):
        return len(part) == 2 and not part[1].isalnum()
    return len(part) == 1 and part not in ".^$"
