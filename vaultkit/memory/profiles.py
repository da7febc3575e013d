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


def current_profile() -> str:
    return home_relative(config_folder())


def accept_profile(ledger: Ledger, sources: Iterable[str] = ()) -> None:
    """Take these sources from the profile in use. The first that is used holds for the others."""
    profile = current_profile()
    ledger.profiles.setdefault(ALL_SOURCES, profile)
    for source in sources:
        ledger.profiles[source] = profile


def other_profile(ledger: Ledger, source: str = ALL_SOURCES) -> str | None:
    """Return the profile in which a source was accepted, unless that is the one in use."""
    accepted = ledger.profiles.get(source) or ledger.profiles.get(ALL_SOURCES)
    if accepted is None or accepted == current_profile():
        return None
    return None if expand(accepted).resolve() == config_folder().resolve() else accepted


def is_in_other_profile(ledger: Ledger, place: Place) -> bool:
    """Say whether the profile in use has a memory of its own for a source, which is left alone."""
    if place.failure or other_profile(ledger, place.source) is None:
        return False
    # `autoMemoryDirectory` can give several profiles one folder.
    return str(memory_folder(place.root)) != ledger.bases.get(place.key, {}).get("folder")
