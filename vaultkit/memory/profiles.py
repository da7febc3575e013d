"""Which of Claude Code's config folders holds each source's memory on this machine.

`CLAUDE_CONFIG_DIR` gives one person several profiles, each with its own memory for a project. Only
the profile in which a project was accepted is mirrored.
"""

from collections.abc import Iterable

from vaultkit.files import home_relative
from vaultkit.memory.claude.locate import memory_folder
from vaultkit.memory.claude.settings import config_folder, expand
from vaultkit.memory.ledger import Ledger
from vaultkit.memory.places import Place

ALL_SOURCES = ""  # the key of the profile for each source that has none of its own


def accept_profile(ledger: Ledger, sources: Iterable[str] = ()) -> None:
    """Take these sources from the profile in use. The first that is used holds for the others."""
    first = [] if ALL_SOURCES in ledger.profiles else [ALL_SOURCES]
    for source in (*first, *sources):
        ledger.profiles[source] = home_relative(config_folder())


def is_first_profile(ledger: Ledger) -> bool:
    """Say whether the profile in use is the one from which later projects are taken."""
    return ledger.profiles.get(ALL_SOURCES) not in _other_profiles(ledger)


def in_other_profiles(ledger: Ledger, places: Iterable[Place]) -> dict[str, str]:
    """Map each source that was accepted in another profile to that profile."""
    others, found = _other_profiles(ledger), {}
    for place in places if others else ():
        accepted = ledger.profiles.get(place.source) or ledger.profiles.get(ALL_SOURCES, "")
        if accepted not in others or place.failure or place.is_stopped:
            continue
        # `autoMemoryDirectory` can give several profiles one folder.
        if str(memory_folder(place.root)) != ledger.bases.get(place.key, {}).get("folder"):
            found[place.source] = accepted
    return found


def _other_profiles(ledger: Ledger) -> set[str]:
    here = config_folder().resolve()
    return {name for name in set(ledger.profiles.values()) if expand(name).resolve() != here}
