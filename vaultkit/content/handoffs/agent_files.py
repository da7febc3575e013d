"""Where a scheduled agent keeps its log and its questions."""

import os
from pathlib import Path

from vaultkit.content.handoffs import journal
from vaultkit.content.handoffs.drive import Drive
from vaultkit.content.handoffs.journal import AGENT, ASK, NOTES
from vaultkit.core.base.arguments import PathLike, existing_folder
from vaultkit.core.base.checkouts import checkout_top
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import inside
from vaultkit.core.base.results.handoffs import Question
from vaultkit.core.context import Context


def agent_folder(repo: PathLike | None) -> Path | None:
    """Return the folder that holds a scheduled agent's files: usually the repository's top."""
    start = existing_folder(repo)
    if (start / AGENT).is_file():
        return start
    if top := checkout_top(start):
        return top
    is_meant = repo is not None or any((start / name).is_file() for name in (NOTES, ASK))
    return start if is_meant else None


def agent_file(repo: PathLike | None, name: str) -> Path:
    """Return the path of `NOTES.md` or `ASK.md`, which need not exist yet."""
    folder = agent_folder(repo)
    if folder is None:
        raise VaultkitError(
            "no-repository",
            f"{Path.cwd()} is not in a repository, so it is not clear which {name} is meant.",
            "Pass --repo DIR. Cron starts in your home folder.",
        )
    path = inside(folder, Drive(folder).spelled(name))
    if os.path.lexists(path) and not path.is_file():
        raise VaultkitError("bad-file", f"{path} is not a plain file.", "Move it out of the way.")
    return path


def read_agent_file(path: Path) -> bytes:
    return Drive(path.parent).read(path.name) or b""


def open_questions(context: Context, repo: PathLike | None = None) -> list[Question]:
    """Return the open questions of `repo`, or else of this repository and of the vault."""
    folders = [agent_folder(repo)] if repo else [agent_folder(None), context.root]
    found = []
    for folder in dict.fromkeys(filter(None, folders)):
        drive = Drive(folder)
        for data in drive.read_many([drive.spelled(ASK)]).values():
            found += [question for question in journal.questions_in(data) if not question.answer]
    return found
