"""Bytes to text and back, without changing a byte that was not edited."""

import codecs
import datetime
import re

_MARKS = (
    (codecs.BOM_UTF8, "utf-8", "surrogateescape"),
    (codecs.BOM_UTF16_LE, "utf-16-le", "surrogatepass"),
    (codecs.BOM_UTF16_BE, "utf-16-be", "surrogatepass"),
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def _codec(data: bytes) -> tuple[bytes, str, str]:
    for mark, encoding, errors in _MARKS:
        if data.startswith(mark) and (encoding == "utf-8" or len(data) % 2 == 0):
            return mark, encoding, errors
    return b"", "utf-8", "surrogateescape"


def decode(data: bytes) -> str:
    """Drop a byte-order mark. Bytes that are not UTF-8 become surrogates that `encode` restores."""
    mark, encoding, errors = _codec(data)
    return data[len(mark) :].decode(encoding, errors)


def encode(text: str, like: bytes = b"") -> bytes:
    """Undo `decode`, with the mark and encoding of the bytes in `like`."""
    mark, encoding, errors = _codec(like)
    return mark + text.encode(encoding, errors)


def readable(text: str) -> str:
    """For display and parsers: read stray bytes as Windows-1252, their usual origin."""
    if text.isascii():
        return text
    return _SURROGATE.sub(lambda m: bytes([ord(m[0]) & 0xFF]).decode("cp1252", "replace"), text)


def split_lines(text: str) -> list[str]:
    """Lines with their ends. `str.splitlines` would also split at form feeds and U+2028."""
    return _LINE.findall(text)


def newline_of(text: str) -> str:
    """The line end that the text uses most."""
    crlf = text.count("\r\n")
    counts = {"\n": text.count("\n") - crlf, "\r\n": crlf, "\r": text.count("\r") - crlf}
    return max(counts, key=counts.__getitem__)


def one_line(text: str) -> str:
    return " ".join(text.split())


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def days_ago(day: datetime.date) -> str:
    days = (datetime.date.today() - day).days
    return f"{plural(days, 'day')} ago" if days > 0 else "today"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
