"""Says whether a source's lack of memory on this machine is a failure."""

from enum import Enum, auto

from vaultkit.content.memory.claude.discovery import candidates
from vaultkit.content.memory.mirror import Mirror
from vaultkit.content.memory.survey import SourceSurvey


class Presence(Enum):
    HERE = auto()  # its memory is here, and can be read
    AWAITED = auto()  # its project is here, and `restore` has yet to fill its memory
    ELSEWHERE = auto()  # its project is not on this machine
    UNKNOWN = auto()  # nor has any other machine mirrored it, so its path may be misspelt
    LOCKED = auto()  # its copies are encrypted or not downloaded, so nothing can be compared
    EXCUSED = auto()  # it is missing, and that was dismissed for this machine
    MISSING = auto()  # it was here and is gone, cannot be read, or is filed in the wrong place


def presence_of(mirror: Mirror, survey: SourceSurvey) -> Presence:
    place, memory = survey.place, survey.memory
    if (memory.problem is None or place.checkout) and survey.locked:
        return Presence.LOCKED
    if memory.problem is None or (memory.has_team_memory and not survey.was_here):
        return Presence.HERE
    if not place.may_have_memory:
        return Presence.ELSEWHERE
    if memory.is_readable and not place.is_home and not survey.was_here:
        is_mirrored = bool(survey.on_disk or survey.others)
        if place.checkout and is_mirrored:
            return Presence.AWAITED
        if is_mirrored:
            return Presence.ELSEWHERE
        if not place.checkout and not candidates(place.source):
            return Presence.UNKNOWN
    if mirror.is_excused(survey):
        return Presence.EXCUSED
    is_new_here = memory.is_readable and place.is_home and not survey.was_here
    # Filling the right folder unasked would hide memory that is filed under another home.
    is_automatic = mirror.context.consent.auto_sync and bool(survey.on_disk)
    if is_new_here and is_automatic and not candidates(place.source):
        return Presence.AWAITED
    return Presence.MISSING


def diagnosis(survey: SourceSurvey) -> tuple[str, str]:
    """Say what is wrong with a missing source, and then how to mend it."""
    project = survey.place.checkout.path if survey.place.checkout else survey.place.path
    return survey.memory.diagnosis(project, has_copies=bool(survey.on_disk))


def locked_source(survey: SourceSurvey) -> tuple[str, str]:
    """Say why a source's copies cannot be read, and then how to read them."""
    assert survey.locked
    return (
        f"The memory of {survey.place.source} was neither compared, mirrored nor restored, because "
        f"its copy cannot be read: {survey.locked.cause}.",
        survey.locked.fix,
    )


def unknown_source(survey: SourceSurvey) -> tuple[str, str]:
    """Say that no machine is known to have a source, and then what to do."""
    return (
        f"{survey.place.source} is not on this machine, and no other has mirrored it yet.",
        "Run `vaultkit sync` on the machine that has it, or correct `sources` in vaultkit.toml.",
    )
