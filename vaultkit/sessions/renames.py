"""Mends the index line of a session that was renamed or moved outside Obsidian."""

import posixpath
from collections import Counter
from collections.abc import Callable, Collection, Mapping

from rapidfuzz import fuzz

from vaultkit.dates import written_date
from vaultkit.graph.resolve import Resolver, fold
from vaultkit.notes.links import Link
from vaultkit.notes.names import slugify, stem_of
from vaultkit.sessions.entry import LinkForm, link_forms, link_text
from vaultkit.sessions.index import Index
from vaultkit.sessions.lists import ListEntry
from vaultkit.sessions.note import title_of
from vaultkit.text import decode, encode, readable, split_lines

Reader = Callable[[str], bytes | None]
# Two sessions from one template are much alike, so a renamed one must be nearly unchanged.
_SAME_TEXT = 90
_COMPARED_BYTES = 20_000


def moved_on_disk(
    vanished: Collection[str], arrived: Collection[str], committed: Reader, on_disk: Reader
) -> dict[str, str]:
    """Pair committed notes that are gone from the disk with the new files that hold their text."""
    new_texts = {path: _text(on_disk(path)) for path in arrived} if vanished else {}
    pairs = {}
    for old in vanished:
        old_text = _text(committed(old))
        same = [path for path, text in new_texts.items() if text == old_text]
        alike = same or [
            path
            for path, text in new_texts.items()
            if _may_be_one_session(old, old_text, path, text)
            and fuzz.ratio(old_text, text, score_cutoff=_SAME_TEXT)
        ]
        if len(alike) == 1:
            pairs[old] = alike[0]
    return _one_to_one(pairs)


def renamed_links(
    index: Index, unlinked: Collection[str], renames: Mapping[str, str], on_disk: Reader
) -> dict[str, str]:
    """Return the unlinked session that each dead link target of an index now means.

    `renames` has the former paths that git knows. Without those, a link is matched to the note
    that still has the link's name, as its file name or as its title.
    """
    dead = {link.target for link, target in index.resolved_links if target is None}
    former = Resolver(old for old, new in renames.items() if new in unlinked)
    found = {}
    for target in dead:
        if old := former.resolve(target, index.path):
            found[target] = renames[old]
    by_name = {}
    for target in dead - found.keys():
        named = [path for path in unlinked if _has_the_name(path, target, on_disk)]
        if len(named) == 1 and named[0] not in found.values():
            by_name[target] = named[0]
    return found | _one_to_one(by_name)


def with_mended_links(index: Index, new_paths: Mapping[str, str], resolver: Resolver) -> Index:
    """Point dead links at their new paths. The rest of each line stays as it is."""
    lines = split_lines(decode(index.data))
    for link, target in index.resolved_links:
        path = new_paths.get(link.target)
        if target is None and path and (text := _retargeted(link, path, index.path, resolver)):
            lines[link.line - 1] = lines[link.line - 1].replace(link.text, text)
    return index.at(index.path, encode("".join(lines), like=index.data))


def _retargeted(link: Link, path: str, source: str, resolver: Resolver) -> str | None:
    """Write a link again with another target. Its label and the heading that it names stay."""
    model = ListEntry(0, 0, "line", link, None, is_relative=link.markdown)
    for form in link_forms(path, source, model):
        if form.is_markdown == link.markdown and resolver.resolve(form.target, source) == path:
            return _with_target(link, form)
    return None


def _with_target(link: Link, form: LinkForm) -> str:
    if link.markdown:
        label, _, place = link.text.rpartition("](")
        is_angled = place.startswith("<")
        new_place = link_text(form, "x", is_angled).removeprefix("[x](")
        if "#" in place:
            new_place = new_place.removesuffix(")").removesuffix(">") + place[place.index("#") :]
        return f"{label}]({new_place}"
    return link.text.replace(link.target, form.target, 1)


def _text(data: bytes | None) -> str:
    return readable(decode((data or b"")[:_COMPARED_BYTES])).replace("\r\n", "\n")


def _may_be_one_session(old: str, old_text: str, new: str, new_text: str) -> bool:
    """Tell whether two notes have the same title, or the same date in their names."""
    day = written_date(stem_of(old))
    if day and day == written_date(stem_of(new)):
        return True
    return title_of(old_text, old) == title_of(new_text, new)


def _has_the_name(path: str, target: str, on_disk: Reader) -> bool:
    old_name = stem_of(target)
    if fold(stem_of(path)) == fold(old_name):
        return bool(posixpath.dirname(target))
    day = written_date(old_name)
    if day is None or day != written_date(stem_of(path)):
        return False
    title = slugify(title_of(_text(on_disk(path)), ""), fallback="")
    return bool(title) and slugify(old_name).endswith(f"-{title}")


def _one_to_one(pairs: dict[str, str]) -> dict[str, str]:
    counts = Counter(pairs.values())
    return {old: new for old, new in pairs.items() if counts[new] == 1}
