"""Tells notes that were collected from the web from those that their owner wrote."""

import re
from pathlib import Path

from vaultkit.files import read_if_present
from vaultkit.notes.links import texts_in
from vaultkit.notes.properties import properties_of, split_frontmatter
from vaultkit.text import decode

_SAMPLE = 12
_CHARS_READ = 20_000
# Web clippers and feed readers keep the page's address in one of these properties.
_ORIGINS = {"source", "source_url", "url", "link"}
_WEB_LINK = re.compile(r"(?:\[[^\[\]\n]*\]\()?https?://\S+")


def are_clippings(root: Path, notes: list[str]) -> bool:
    """Tell whether most of an evenly spread sample of the notes came from the web."""
    sample = sorted(notes)[:: len(notes) // _SAMPLE + 1]
    texts = (decode(read_if_present(root / path) or b"")[:_CHARS_READ] for path in sample)
    return sum(map(_is_clipping, texts)) * 2 > len(sample)


def _is_clipping(text: str) -> bool:
    """Tell whether a note names a web page as its origin, or is a third or more web links."""
    origins = [value for key, value in properties_of(text).items() if key.lower() in _ORIGINS]
    if any(map(_WEB_LINK.match, texts_in(origins))):
        return True
    _, body = split_frontmatter(text)
    return sum(map(len, _WEB_LINK.findall(body))) * 3 > len(body)
