"""A project's index of agent memory, for an agent that does not load that memory by itself."""

from functools import partial
from pathlib import Path

from vaultkit.brief.briefing import Briefing, dated_source
from vaultkit.brief.budget import Rank
from vaultkit.brief.quoting import quoted
from vaultkit.continuity.drive import READ_SECONDS, Drive, DriveError
from vaultkit.continuity.fields import plain_text
from vaultkit.files import explain, within
from vaultkit.memory.claude.locate import memory_folder
from vaultkit.memory.index import INDEX_NAME


def add_memory_index(brief: Briefing, project: Path) -> bool:
    """Quote the index, or the facts' names if there is none. Say whether there is any memory."""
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
