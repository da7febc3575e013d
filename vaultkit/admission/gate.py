"""Tells, without loading kingfisher, that none of its rules can match a short text.

Loading takes half a second, and most notes hold nothing shaped like a token. The gate is made
from kingfisher's own patterns and errs only towards a full scan.
"""

import binascii
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from typing import Any

# The words of which a match must hold one, and the rule's pattern in Python's dialect.
Rule = tuple[Sequence[str], str]

# Python's engine backtracks, so long texts go to kingfisher, whose engine does not.
_MAX_BYTES = 64_000
_MAX_LINE = 4_000
_BASE64 = re.compile(rb"[A-Za-z0-9+/_-]{24,}")
_NESTED_SET = re.compile(r"\[[^\]]*(?:\[|&&|~~|--)")
_STANDARD = bytes.maketrans(b"-_", b"+/")


def may_match(rules: Iterable[Rule], data: bytes) -> bool:
    if len(data) > _MAX_BYTES or max(map(len, data.split(b"\n"))) > _MAX_LINE:
        return True
    views = [data, *_decoded(data)]
    folded = b"\n".join(views).decode("latin-1").lower()
    return any(
        any(map(re.compile(pattern.encode()).search, views))
        for words, pattern in rules
        if any(word in folded for word in words)
    )


def gate_rule(pattern: str) -> Rule:
    """A rule that cannot be translated matches everything."""
    if "(?i)" in pattern:  # Python takes it only at the start
        pattern = "(?i)" + pattern.replace("(?i)", "")
    pattern = re.sub(r"\\.", lambda m: r"\Z" if m[0] == r"\z" else m[0], pattern)
    pattern = pattern.replace("[:alnum:]", "A-Za-z0-9")
    if _NESTED_SET.search(re.sub(r"\\.", "x", pattern)):
        return [""], ""
    try:
        re.compile(pattern.encode())
        return _required(import_module("re._parser").parse(pattern)), pattern
    except Exception:  # the parser is private, and may change with Python
        return [""], ""


def _decoded(data: bytes) -> Iterator[bytes]:
    """Kingfisher also looks inside Base64."""
    for run in _BASE64.findall(data):
        for start in range(4):
            piece = run[start:].translate(_STANDARD)
            yield binascii.a2b_base64((piece[:-1] if len(piece) % 4 == 1 else piece) + b"==")


def _required(items: Any) -> list[str]:
    """Lower-case words of which every match holds one; the longer, the better."""
    choices, run = [[""]], ""
    for operation, value in items:
        run = run + chr(value).lower() if operation.name == "LITERAL" and value < 128 else ""
        choices.append([run])
        if operation.name == "SUBPATTERN" or (operation.name.endswith("_REPEAT") and value[0]):
            choices.append(_required(value[-1]))
        elif operation.name == "BRANCH":
            choices.append([word for branch in value[1] for word in _required(branch)])
    return max(choices, key=lambda words: min(map(len, words)))
