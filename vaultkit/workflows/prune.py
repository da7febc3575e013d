"""`prune`: move notes to the archive, take them out of their index, and log why."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from vaultkit.admission.secrets import refuse_secrets
from vaultkit.config import CONFIG_NAME
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.draft import Draft, writable
from vaultkit.graph.index import load_index
from vaultkit.graph.resolve import fold
from vaultkit.memory.agent import writing_to
from vaultkit.memory.archive import archive
from vaultkit.memory.claude import expand
from vaultkit.memory.index import INDEX_NAME, entries
from vaultkit.memory.layout import is_conflict_copy
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.pruning import expired_facts, logged_line, prune_fact
from vaultkit.memory.refresh import Refreshed
from vaultkit.memory.survey import SourceSurvey
from vaultkit.notes.names import stem_of
from vaultkit.results import WriteResult
from vaultkit.sessions.linking import read_indexes
from vaultkit.text import decode, one_line, plural, readable
from vaultkit.workflows.arguments import require_text
from vaultkit.workflows.mirroring import MirrorJob
from vaultkit.workflows.naming import find_note, is_archived
from vaultkit.workflows.save import save, with_fixed_name


@dataclass(frozen=True, kw_only=True)
class PruneResult(WriteResult):
    pruned: tuple[str, ...] = ()
    archived: tuple[str, ...] = ()


def prune(
    context: Context,
    notes: Sequence[str | os.PathLike[str]],
    *,
    expired: bool,
    reason: str,
    push: bool,
    dry_run: bool,
) -> PruneResult:
    require_text({"--reason": reason}, "Say why it goes; the log keeps that.")
    if not notes and not expired:
        raise VaultkitError("usage", "No note was named.", "Name the notes, or pass --expired.")
    reason = one_line(readable(reason))
    refuse_secrets({"--reason": reason})
    context = with_fixed_name(context, dry_run)
    mirror = Mirror(context, Draft(context.root))
    found = {os.fspath(note): _find(mirror, note) for note in notes}
    reasons = {path: reason for path in found.values() if path}
    repeats = [f"{note} was already pruned." for note, path in found.items() if not path]
    for survey in mirror.surveys if expired else ():
        days = expired_facts(survey).items()
        reasons |= {survey.path(name): f"{reason} (It expired on {day}.)" for name, day in days}
    if not reasons and not repeats:
        return PruneResult(dry_run=dry_run, warnings=("No mirrored fact has expired.",))
    pruning = _Pruning(context, reasons)
    pruning(Draft(context.root))  # refuses while nothing has been written
    warnings = repeats + _link_warnings(context, pruning)
    agent = _Retirement(context, paths=list(reasons), dry_run=dry_run)
    result = agent.added_to(save(context, jobs=[pruning, agent], push=push, dry_run=dry_run).result)
    is_done = result.landed or dry_run
    if not is_done:
        warnings = ["Nothing was pruned. Run the same command again once that is mended."]
    return PruneResult(
        pruned=tuple(reasons) * is_done,
        archived=tuple(pruning.archived) * is_done,
        **vars(replace(result, warnings=(*result.warnings, *warnings))),
    )


def _find(mirror: Mirror, note: str | os.PathLike[str]) -> str | None:
    """None when it is already in the archive, so that a rerun finishes what a killed run began."""
    context, settings = mirror.context, mirror.context.settings
    try:
        located = context.locate(note, note=True)
        path = located if (context.root / located).is_file() else find_note(context, note)
    except VaultkitError as error:
        # It may be in agent memory alone: not mirrored yet, or pruned by a run that was killed.
        facts = _in_agent_memory(mirror, os.fspath(note))
        if error.code == "no-note" and not facts and is_archived(context, note):
            return None
        if error.code == "ambiguous-note" or len(facts) != 1:
            raise
        path = facts[0]
    is_needed = path in (*settings.indexes, CONFIG_NAME) or path.endswith(f"/{INDEX_NAME}")
    if is_needed or path.startswith((f"{settings.archive}/", ".")) or is_conflict_copy(path):
        raise VaultkitError(
            "cannot-prune",
            f"{path} cannot be pruned: it is an index, a setting, a conflict copy or archived.",
            "Name a note or a fact. For a conflict, use `vaultkit resolve`.",
        )
    return path


def _in_agent_memory(mirror: Mirror, given: str) -> list[str]:
    """By name, by mirror path, or by the agent's own path, which is how findings name it."""
    wanted = given.replace("\\", "/").removesuffix(".md")
    own_path = expand(given)
    return [
        survey.path(name)
        for survey in mirror.surveys
        for name in survey.hashes
        if wanted in (stem_of(name), survey.path(name).removesuffix(".md"))
        or own_path == survey.source.folder / name
    ]


@dataclass
class _Pruning:
    context: Context
    reasons: dict[str, str]
    archived: list[str] = field(default_factory=list)
    unlinked_from: set[tuple[str, str]] = field(default_factory=set)

    def __call__(self, draft: Draft) -> str:
        mirror, settings = Mirror(self.context, draft), self.context.settings
        self.archived.clear()
        for path, reason in self.reasons.items():
            writable(draft.root, path)
            data = draft.working(path)
            if data is not None and data != draft.tree.read(path):
                refuse_secrets({path: data}, settings.allow_secrets)
            reason += self._unlist(draft, path)
            if held := mirror.holding(path):
                self._prune_fact(*held, reason)
            elif data is not None:
                self.archived.append(archive(draft, settings, path, data, reason))
                draft.write(path, None, replaces=data)
        what = (
            next(iter(self.reasons))
            if len(self.reasons) == 1
            else plural(len(self.reasons), "note")
        )
        return f"vaultkit: prune {what}"

    def _prune_fact(self, survey: SourceSurvey, name: str, reason: str) -> None:
        archived = prune_fact(survey, name, reason)
        if not archived and name in survey.hashes and name not in survey.pruned:
            # Its only text may not enter the vault, and nothing is deleted unarchived.
            refuse_secrets({name: survey.source.files[name]})
        self.archived += archived
        index = survey.path(INDEX_NAME)
        named = (entry.target for entry in entries(decode(survey.draft.read(index) or b"")))
        if fold(stem_of(name)) not in (fold(stem_of(target)) for target in named):
            self.unlinked_from.add((survey.path(name), index))

    def _unlist(self, draft: Draft, path: str) -> str:
        """Returns the removed lines, as the log keeps them."""
        kept = ""
        for index in read_indexes(draft, self.context.settings):
            after, lines = index.without(path)
            if lines:
                draft.write(index.path, after.data)
                kept += "".join(logged_line(index.path, line) for line in lines)
            if path not in after.links:
                self.unlinked_from.add((path, index.path))
        return kept


@dataclass
class _Retirement(MirrorJob):
    """Runs once the archive is committed, so the vault holds what leaves agent memory."""

    paths: list[str] = field(default_factory=list)
    dry_run: bool = False

    def __call__(self, draft: Draft) -> str:
        mirror = Mirror(self.context, draft)
        held = [] if self.dry_run else list(filter(None, map(mirror.holding, self.paths)))
        for survey, name in (pair for pair in held if pair[0].source.problem is None):
            if survey.source.was_skipped(name):
                continue
            outcome = Refreshed()
            failure = f"The agent still loads {survey.source.folder / name}."
            with outcome.attempt(failure), writing_to(survey.source.folder) as memory:
                old = survey.source.files.get(name)  # one that has gone may have left its entry
                is_held = old is None or survey.is_pruned(name, survey.hashes[name])
                if not (is_held and memory.retire(name, old)):
                    outcome.fail(f"{failure} It holds a secret or has just changed; delete it.")
            self.note(outcome)
        return "vaultkit: retire pruned facts"


def _link_warnings(context: Context, pruning: _Pruning) -> list[str]:
    backlinks, warnings = load_index(context.root).backlinks, []
    for path in pruning.reasons:
        sources = [
            source
            for source in backlinks.get(path, ())
            if (path, source) not in pruning.unlinked_from
            and source not in pruning.reasons
            and not source.startswith(f"{context.settings.archive}/")
        ]
        if sources:
            names = ", ".join(sources[:8]) + f" and {len(sources) - 8} more" * (len(sources) > 8)
            warnings.append(f"Links to {path} will break or lead to the archive: {names}.")
    return warnings
