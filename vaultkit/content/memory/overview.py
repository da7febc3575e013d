"""Sums up where each mirrored project stands on this machine, for `status`."""

from vaultkit.content.memory.mirror import Mirror
from vaultkit.content.memory.presence import Presence, presence_of
from vaultkit.content.memory.restoring import news_for_agent
from vaultkit.core.base.results.memory import ProjectMemory

_STATES = {
    Presence.HERE: "here",
    Presence.AWAITED: "here",
    Presence.ELSEWHERE: "elsewhere",
    Presence.UNKNOWN: "elsewhere",
    Presence.EXCUSED: "elsewhere",
    Presence.MISSING: "missing",
    Presence.LOCKED: "missing",
}


def project_memories(mirror: Mirror) -> tuple[ProjectMemory, ...]:
    """Describe each source, in the order of the settings."""
    surveys = {survey.place.key: survey for survey in mirror.surveys}
    found = []
    for place in mirror.places:
        survey = surveys.get(place.key) or mirror.survey_of(place)
        if place.is_waiting:
            state = "waiting" if place.checkout else "elsewhere"
        else:
            state = "stopped" if place.is_stopped else _STATES[presence_of(mirror, survey)]
        is_current = state == "here" and not mirror.ownership.is_twin
        found.append(
            ProjectMemory(
                source=place.source,
                path=place.checkout.path if place.checkout else None,
                remote=place.remotes[-1] if place.remotes else None,
                folder=place.folder,
                state=state,
                facts=len(survey.copies),
                behind=tuple(step.name for step in news_for_agent(survey)) if is_current else (),
            )
        )
    return tuple(found)
