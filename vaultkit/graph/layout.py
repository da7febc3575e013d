"""Works out which folders and notes play which part in a vault that has no settings yet."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath

from vaultkit.config import Settings
from vaultkit.graph.index import LinkIndex
from vaultkit.notes.names import date_in, stem_of

_INDEX_NAME = re.compile(r"[\W\d_]*(index|home(page)?|moc|map|start([ _-]here)?|dashboard)\W*")
_NOT_SESSIONS = re.compile("archiv|handoff|decision|template|continuity")
_PERIOD = re.compile(r"[\d\W_]+")


def detect_layout(index: LinkIndex) -> dict[str, object]:
    """The settings that were found. The others keep their defaults."""
    notes = [path for path in index.notes if path.lower().endswith(".md")]
    folders = sorted({str(p) for path in notes for p in PurePosixPath(path).parents[:-1]}, key=len)
    sessions = _sessions_folder(index, notes, folders)
    counts = Counter(
        source
        for path in notes
        if sessions and path.startswith(f"{sessions}/") and index.notes[path].day
        for source in index.backlinks.get(path, ())
        if not date_in(stem_of(source)) or "/" not in source
    )
    main = _index_note(index, notes, counts)
    linked = {target for _, target in index.links_from(main or "")}
    linked |= {path for path in counts if path.startswith(f"{sessions}/")}  # the folder's own list
    most = max(counts.values(), default=0)
    found = {
        "index": main,
        "sub_indexes": sorted(
            path
            for path, count in counts.items()
            if path != main and path in linked and count > counts[main or ""] and count * 2 >= most
        ),
        "sessions": sessions,
        "mirror": _first(
            (f for f in folders if f"{f}/MEMORY.md" in index.notes and "archiv" not in f.lower()),
            r".*(memor|claude).*",
        ),
        "archive": _first((f for f in folders if "/" not in f), r"[\W\d_]*archiv(e|es|ed|o)?"),
        "continuity": next(
            (f.rpartition("/")[0] for f in folders if f.endswith("/05_handoffs")), None
        ),
    }
    return {key: value for key, value in found.items() if value}


def _first(paths: Iterable[str], pattern: str) -> str | None:
    return next((path for path in paths if re.fullmatch(pattern, path.lower())), None)


def _sessions_folder(index: LinkIndex, notes: list[str], folders: list[str]) -> str | None:
    if (index.root / Settings.sessions).is_dir():
        return Settings.sessions
    total: Counter[str] = Counter()
    dated: Counter[str] = Counter()
    for path in notes:
        folder = PurePosixPath(path).parent
        while _PERIOD.fullmatch(folder.name):  # 2026/04/
            folder = folder.parent
        total[str(folder)] += 1
        # A name that is only a date is a daily note, unless a top-level note lists it.
        is_listed = any("/" not in source for source in index.backlinks.get(path, ()))
        stem = stem_of(path)
        dated[str(folder)] += bool(
            date_in(stem[:12]) and (is_listed or not _PERIOD.fullmatch(stem))
        )
    top = [entry.name for entry in index.root.iterdir() if entry.is_dir() and entry.name[0] != "."]
    usable = [f for f in dict.fromkeys([*folders, *top]) if not _NOT_SESSIONS.search(f.lower())]
    named = [
        f for f in usable if re.search(r"(?<![a-z])sessions?(?![a-z])", f.lower().split("/")[-1])
    ]
    named = [f for f in named if dated[f] or "/" not in f]
    mostly_dated = [f for f in usable if dated[f] * 2 > total[f]]
    return max(named or mostly_dated, key=lambda folder: dated[folder], default=None)


def _index_note(index: LinkIndex, notes: list[str], counts: Counter[str]) -> str | None:
    top = [path for path in notes if "/" not in path and not date_in(path)]
    named = [path for path in top if _INDEX_NAME.fullmatch(stem_of(path).lower())]
    by_links = sorted(named, key=lambda path: (-counts[path], -len(index.notes[path].links)))
    listing = [path for path, count in counts.most_common() if count > 1 or path in top]
    maps = [path for path in top if len(index.notes[path].links) >= 5 and path not in by_links]
    maps.sort(key=lambda path: -len(index.notes[path].links))
    return _first(top, r"index\.md") or next(iter(by_links + listing + maps), None)
