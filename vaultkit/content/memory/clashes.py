"""What becomes of a mirrored fact, and of its entry, when two machines' commits both change it."""

from vaultkit.content.memory.archive import archive
from vaultkit.content.memory.comparing import difference, say_the_same
from vaultkit.content.memory.entry_lines import with_entry
from vaultkit.content.memory.fact import is_about_one_machine
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.layout import conflict_copy, conflict_of, conflict_warning
from vaultkit.content.memory.record import FOLDER, parse_record, record_path
from vaultkit.core.base.config import Settings
from vaultkit.core.git.draft import Draft, Origin, digest
from vaultkit.core.git.privacy import Privacy
from vaultkit.core.git.rules import Clash


def is_memory_index(settings: Settings, path: str) -> bool:
    return settings.is_mirrored(path) and path.endswith(f"/{INDEX_NAME}")


def is_mirror_file(settings: Settings, path: str) -> bool:
    """Say whether a path is a mirrored file or a machine's record."""
    return path.startswith(f"{FOLDER}/") or settings.is_mirrored(path)


def settle_mirror_file(clash: Clash, draft: Draft, settings: Settings, machine: str) -> list[str]:
    """Keep both versions of a fact, and let an edit outlive a removal. Returns the warnings."""
    path, ours, theirs = clash.path, clash.ours, clash.theirs
    if path.startswith(f"{FOLDER}/"):
        draft.write(path, _settled_record(clash, machine))
        return []
    if theirs is None or (ours is not None and say_the_same(clash.base, theirs)):
        draft.write(path, ours)
        return []
    draft.write(path, theirs)
    if ours is None or say_the_same(ours, theirs) or say_the_same(ours, clash.base):
        return []
    fact = (conflict_of(path) or (path,))[0]
    place = conflict_copy(fact, machine)
    if reason := Privacy(draft).why_not(Origin(fact), place, ours):
        kept = archive(draft, settings, fact, ours, "It lost a conflict.", replaced=True)
        return [f"{fact} has two versions. This machine's is archived as {kept}, since {reason}."]
    if (earlier := draft.read(place)) is not None and digest(earlier) != digest(ours):
        archive(draft, settings, place, earlier, "A newer conflict.", replaced=True)
    draft.write(place, ours, Origin(fact))
    if is_about_one_machine(fact, ours) and is_about_one_machine(fact, theirs):
        return []
    return [conflict_warning(fact, machine, difference(theirs, ours))]


def list_survivors(clashes: list[Clash], draft: Draft, settings: Settings) -> None:
    """Give back its entry to each fact whose edit outlived a prune."""
    versions = {clash.path: (clash.ours, clash.theirs) for clash in clashes}
    for path in (path for path, sides in versions.items() if None in sides):
        folder, _, name = path.rpartition("/")
        place = f"{folder}/{INDEX_NAME}"
        if is_memory_index(settings, place) and path != place and not conflict_of(name):
            index = draft.read(place)
            if index is not None and name.lower().endswith(".md"):
                earlier = filter(None, versions.get(place, ()))
                draft.write(place, with_entry(index, name, earlier))


def _settled_record(clash: Clash, machine: str) -> bytes | None:
    """Choose between two records of one machine.

    If another copy of this machine wrote the remote's, that one is kept, so that the next refresh
    notices it. This machine's own is only a report, which that refresh writes again.
    """
    if clash.path != record_path(machine):
        return clash.theirs or clash.ours
    ours, theirs = (parse_record(machine, data or b"") for data in (clash.ours, clash.theirs))
    if ours and theirs and ours.stamp and theirs.stamp:
        base = parse_record(machine, clash.base or b"")
        if base is None or base.stamp != theirs.stamp:
            return clash.theirs
    return clash.ours
