"""What becomes of a mirrored fact, and of its entry, when two machines' commits both change it."""

from vaultkit.config import Settings
from vaultkit.gitsync.draft import Draft, digest
from vaultkit.gitsync.rules import Clash
from vaultkit.memory.archive import archive
from vaultkit.memory.entry_lines import with_entry
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.layout import conflict_copy, conflict_of, conflict_warning
from vaultkit.memory.record import FOLDER, record_path


def is_memory_index(settings: Settings, path: str) -> bool:
    return settings.is_mirrored(path) and path.endswith(f"/{INDEX_NAME}")


def is_mirror_file(settings: Settings, path: str) -> bool:
    return path.startswith(f"{FOLDER}/") or settings.is_mirrored(path)


def settle_mirror_file(clash: Clash, draft: Draft, settings: Settings, machine: str) -> list[str]:
    """Two versions of a fact are never merged by guess, and an edit outlives a removal."""
    path, ours, theirs = clash.path, clash.ours, clash.theirs
    if path.startswith(f"{FOLDER}/"):
        draft.write(path, ours if path == record_path(machine) else theirs or ours)
        return []
    draft.write(path, ours if theirs is None else theirs)
    if ours is None or theirs is None or digest(ours) == digest(theirs):
        return []
    fact = (conflict_of(path) or (path,))[0]
    place = conflict_copy(fact, machine)
    if (earlier := draft.read(place)) is not None and digest(earlier) != digest(ours):
        archive(draft, settings, place, earlier, "A newer conflict.", replaced=True)
    draft.write(place, ours)
    return [conflict_warning(fact, machine)]


def list_survivors(clashes: list[Clash], draft: Draft, settings: Settings) -> None:
    """The prune that an edit outlived had also taken the fact's entry."""
    versions = {clash.path: (clash.ours, clash.theirs) for clash in clashes}
    for path in (path for path, sides in versions.items() if None in sides):
        folder, _, name = path.rpartition("/")
        place = f"{folder}/{INDEX_NAME}"
        if is_memory_index(settings, place) and path != place and not conflict_of(name):
            index = draft.read(place)
            if index is not None and name.lower().endswith(".md"):
                earlier = filter(None, versions.get(place, ()))
                draft.write(place, with_entry(index, name, earlier))
