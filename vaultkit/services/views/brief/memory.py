"""What a brief says of agent memory: its index, open questions, and what auto-sync changed."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from vaultkit.content.handoffs.drive import READ_SECONDS, Drive, DriveError
from vaultkit.content.handoffs.fields import plain_text
from vaultkit.content.memory.changes import tell_changes
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.losses import questions_about
from vaultkit.content.memory.mirror import Mirror
from vaultkit.content.memory.places import Place
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import explain, within
from vaultkit.core.git.runner import GitError
from vaultkit.services.views.brief.briefing import Briefing, dated_source
from vaultkit.services.views.brief.budget import Rank
from vaultkit.services.views.brief.quoting import quoted

_SECONDS = 2.0


def add_memory_index(brief: Briefing, project: Path) -> bool:
    """Quote the index, or else the facts' names, for an agent that does not load them by itself.

    Return whether there is any memory.
    """
    try:
        drive = Drive(within(READ_SECONDS, partial(memory_folder, project)))
        names = sorted(drive.notes())
        index = plain_text(drive.read(INDEX_NAME) or b"").strip()
        source = dated_source(drive, INDEX_NAME, None, None)
    except OSError as error:
        brief.warnings.append(str(explain(error, "this project's agent memory")))
        return False
    except DriveError as error:
        brief.warnings.append(str(error))
        return False
    listing = index or "\n".join(f"- {name}" for name in names if name != INDEX_NAME)
    if listing:
        advice = "Each linked file is in that folder: open it to read the fact."
        text = f"{advice}\n{quoted(brief.masked(listing))}"
        brief.add(f"Agent memory in {drive.root}", source, text, Rank.QUESTIONS)
    return bool(listing)


def memory_news(mirror: Mirror, folder: Path | None, is_read: bool) -> list[str]:
    """Return the questions about, and changes to, this project's and the home folder's memory."""
    with suppress(OSError, VaultkitError, GitError):  # the brief's checks report these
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
