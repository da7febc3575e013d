"""What a brief must say in full about agent memory: open questions, and what auto-sync changed."""

from contextlib import suppress
from pathlib import Path

from vaultkit.errors import VaultkitError
from vaultkit.files import within
from vaultkit.gitsync.runner import GitError
from vaultkit.memory.changes import tell_changes
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.places import Place
from vaultkit.memory.questions import questions_about

_SECONDS = 2.0


def memory_news(mirror: Mirror, folder: Path | None, is_read: bool) -> list[str]:
    """Tell of this project's memory and of the home folder's, as the brief's audit does."""
    with suppress(OSError, VaultkitError, GitError):  # that audit says what it could not check
        if folder and mirror.context.settings.sources and not mirror.ownership.is_twin:
            own = mirror.place_of(folder)
            places = [p for p in mirror.places if p is own or (p.is_home and not p.is_stopped)]
            questions = within(_SECONDS, lambda: _questions(mirror, places))
            sources = [place.key for place in places]
            return questions + tell_changes(mirror.context, mirror.ledger, sources, is_read)
    return []


def _questions(mirror: Mirror, places: list[Place]) -> list[str]:
    found = (question for place in places for question in questions_about(mirror.survey(place)))
    return [f"Ask the user: {question}" for question in found]
