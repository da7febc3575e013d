"""Tells, without loading kingfisher, that none of its rules can match a short text.

Loading takes half a second, and most notes hold nothing shaped like a token. The gate is made
from kingfisher's own patterns and errs only towards a full scan.
"""

import binascii
import re
from collections.abc import Iterable, Iterator, Sequence

from vaultkit.core.secrets.keywords import ANY_TEXT, keywords_of

# The words of which a match must hold one, and the rule's pattern in Python's dialect.
Rule = tuple[Sequence[str], str]

# Python's engine backtracks, so long texts go to kingfisher, whose engine does not.
_MAX_BYTES = 64_000
_MAX_LINE = 4_000
_BASE64 = re.compile(rb"[A-Za-z0-9+/_-]{24,}")
_NESTED_SET = re.compile(r"\[[^\]]*(?:\[|&&|~~|--)")
_MATCHES_EVERYTHING: Rule = (ANY_TEXT, "")
_URL_SAFE_TO_STANDARD = bytes.maketrans(b"-_", b"+/")


def may_match(rules: Iterable[Rule], data: bytes) -> bool:
    """Return False only if kingfisher would surely find nothing in `data`."""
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
    """Translate one of kingfisher's patterns. One that Python cannot read matches everything."""
    if "(?i)" in pattern:  # Python takes it only at the start
        pattern = "(?i)" + pattern.replace("(?i)", "")
    pattern = re.sub(r"\\.", lambda m: r"\Z" if m[0] == r"\z" else m[0], pattern)
    pattern = pattern.replace("[:alnum:]", "A-Za-z0-9")
    if _NESTED_SET.search(re.sub(r"\\.", "x", pattern)):
        return _MATCHES_EVERYTHING
    try:
        re.compile(pattern.encode())
    except re.error:
        return _MATCHES_EVERYTHING
    return keywords_of(pattern), pattern


def _decoded(data: bytes) -> Iterator[bytes]:
    """Yield what each run of Base64 may stand for, since kingfisher looks inside those too."""
    for run in _BASE64.findall(data):
        for start in range(4):
            piece = run[start:].translate(_URL_SAFE_TO_STANDARD)
            if len(piece) % 4 == 1:  # one character alone holds no whole byte
                piece = piece[:-1]
            yield binascii.a2b_base64(piece + b"==")
