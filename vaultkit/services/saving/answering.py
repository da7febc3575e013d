"""Finds the one question that `answer` means, and puts the answer where its asker will get it."""

import os
from pathlib import Path
from typing import NamedTuple

from vaultkit.content.handoffs.journal import ASK, add_answer, agent_file, note_question_in
from vaultkit.content.memory.claude.settings import expand
from vaultkit.content.memory.mirror import Mirror
from vaultkit.content.memory.places import Place
from vaultkit.core.base.arguments import PathLike
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import typed_path
from vaultkit.core.base.text import one_line, shortened
from vaultkit.core.context import Context, find_vault, optional_vault
from vaultkit.core.secrets.masker import masked
from vaultkit.services.saving.question_exchange import send_answer
from vaultkit.services.saving.questions import Board, Tracked, ask_files, boards, place_of
from vaultkit.services.saving.run import Run


class Found(NamedTuple):
    board: Board
    question: Tracked
    folder: Path  # in which it was asked for

    @property
    def id(self) -> str:
        return self.board.id_in(self.question, self.folder)

    @property
    def answers(self) -> list[str]:
        local = [answer.text for copy in self.question.copies for answer in copy.entry.answers]
        return [*local, *(reply.text for _, reply in self.question.replies)]


def find_question(run: Run, id: str, repo: PathLike | None, vault: PathLike | None) -> Found:
    """Look in the folder's `ASK.md`, and at what the other machines ask in its project."""
    mirror = _mirror(run, vault)
    places = mirror.places if mirror else []
    given = Path(os.path.realpath(typed_path(repo or ".")))
    absent = [place for place in places if _is_expected_at(place, given)]
    looked = [(board, given) for board in boards(mirror, absent)] if mirror and absent else []
    where = given
    if given.is_dir() or not absent:
        where = agent_file(repo, ASK)
        folder, place = where.parent, place_of(where.parent, places)
        if mirror and place:
            looked += [(board, folder) for board in boards(mirror, [place], [folder])]
        else:
            looked.append((Board([*ask_files([folder]).values()]), folder))
    found = [Found(board, one, at) for board, at in looked for one in board.named(id, at)]
    if len(found) > 1:
        choices = "; ".join(map(_described, found))
        problem = f"{len(found)} questions have the id {id}."
        raise VaultkitError("ambiguous-question", problem, f"Name one of: {choices}")
    if found:
        return found[0]
    waiting = [b.id_in(one, at) for b, at in looked for one in b.questions if one.is_open]
    fix = (
        f"Open questions: {', '.join(waiting)}." if waiting else "None is open there. Check --repo."
    )
    if any(board.place for board, _ in looked):
        fix += " `vaultkit sync` fetches those of other machines."
    problems = [warning for board, _ in looked for warning in board.warnings]
    problem = f"There is no question {id} in {where}."
    raise VaultkitError("no-question", problem, " ".join([*problems, fix]))


def give_answer(run: Run, found: Found, text: str) -> Path:
    """Write an answer below its question here, and send it to each other machine that waits."""
    question, place = found.question, found.board.place
    copy = question.copy_in(found.folder) or next(iter(question.copies), None)
    if copy is None:
        assert place
        return send_answer(run, place, question, text)
    if not run.dry_run:
        add_answer(copy.path, copy.entry, text)
        note_question_in(copy.path.parent)
    if place and question.askers and not place.is_excluded:
        try:
            send_answer(run, place, question, text)
        except VaultkitError as error:
            run.warn(f"It is answered here, and still open on {question.askers[0]}. {error}")
    return copy.path


def _mirror(run: Run, vault: PathLike | None) -> Mirror | None:
    """Open the vault if there is one. A question on this machine is answered without it."""
    try:
        if root := optional_vault() if vault is None else find_vault(vault):
            run.use(Context.load(root))
            mirror = Mirror.read(run.context)
            return mirror if mirror.places else None
    except (VaultkitError, OSError) as error:
        run.warn(f"The questions of other machines were not looked at. {error}")
    return None


def _is_expected_at(place: Place, folder: Path) -> bool:
    """Say whether a path names a project that is not there, as the path on another machine does."""
    if place.checkout and os.path.lexists(folder):
        return False
    return any(
        Path(os.path.realpath(expand(path))) == folder for path in (place.path, *place.paths)
    )


def _described(found: Found) -> str:
    question = found.question
    where = "here" if question.copies else f"on {', '.join(question.askers) or 'another machine'}"
    text = shortened(one_line(masked(question.asked.text)), 80)
    return f"{question.full_id} ({where}{'' if question.is_open else ', answered'}): {text}"
