"""The links of a JSON Canvas file: its file cards, and links in its text cards."""

import json

from vaultkit.core.notes.blocks import prose_of
from vaultkit.core.notes.links import Link, body_links, note_parts


def canvas_links(text: str) -> list[Link]:
    """Return a canvas's links, or raise ValueError if its text is not JSON."""
    try:
        canvas = json.loads(text) if text.strip() else {}
    except RecursionError as error:
        raise ValueError("it nests too deeply") from error
    cards = canvas.get("nodes") if isinstance(canvas, dict) else None
    if not isinstance(cards, list):
        return []
    links = []
    position, line = 0, 1
    for card in cards:
        if not isinstance(card, dict):
            continue
        # JSON gives no line numbers, so each card is found again in the text by its id.
        if position >= 0 and isinstance(card.get("id"), str):
            found = text.find(json.dumps(card["id"]), position)
            line += text.count("\n", position, max(found, position))
            position = found
        file, subpath, words = (card.get(key) for key in ("file", "subpath", "text"))
        if card.get("type") == "file" and isinstance(file, str) and file:
            subpath = subpath.removeprefix("#") if isinstance(subpath, str) else None
            written = f"{file}#{subpath}" if subpath else file
            links.append(Link(file, subpath, None, written, line, "canvas", False))
        elif card.get("type") == "text" and isinstance(words, str):
            body = note_parts(words)[1]
            inside = body_links(body, prose_of(body), 0)
            links += (link._replace(line=line, kind="canvas") for link in inside)
    return links
