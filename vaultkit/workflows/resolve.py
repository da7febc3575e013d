"""`resolve`: close a mirror conflict. The versions that lose are archived."""

import os
from dataclasses import dataclass, field

from vaultkit.admission.secrets import refuse_secrets
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.draft import Draft, writable
from vaultkit.gitsync.outcome import Job
from vaultkit.memory.archive import archive
from vaultkit.memory.entry_lines import entry_line, with_entry, with_line
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.layout import conflict_copy, conflict_of, with_suffix
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.survey import SourceSurvey
from vaultkit.notes.names import numbered, stem_of
from vaultkit.results import WriteResult
from vaultkit.workflows.naming import find_note
from vaultkit.workflows.restore import RestoreJob
from vaultkit.workflows.save import save, with_fixed_name

BOTH, MIRROR = "both", "mirror"


@dataclass(frozen=True, kw_only=True)
class ResolveResult(WriteResult):
    kept: tuple[str, ...] = ()
    archived: tuple[str, ...] = ()


def resolve(
    context: Context, note: str | os.PathLike[str], keep: str, *, push: bool, dry_run: bool
) -> ResolveResult:
    context = with_fixed_name(context, dry_run)
    path = context.locate(note, note=True)
    path = path if (context.root / path).is_file() else find_note(context, note)
    choice = _Choice(context, (conflict_of(path) or (path,))[0], keep)
    choice(Draft(context.root))  # refuses while nothing has been written
    agent = RestoreJob(context, only=choice.kept, dry_run=dry_run)
    jobs: list[Job] = [agent.mirror_first, choice, agent]
    result = agent.added_to(save(context, jobs=jobs, push=push, dry_run=dry_run).result)
    is_done = result.landed or dry_run
    kept, archived = tuple(choice.kept) * is_done, tuple(choice.archived) * is_done
    return ResolveResult(kept=kept, archived=archived, **vars(result))


@dataclass
class _Choice:
    context: Context
    path: str
    keep: str
    kept: list[str] = field(default_factory=list)
    archived: list[str] = field(default_factory=list)

    def __call__(self, draft: Draft) -> str:
        survey, name = Mirror(self.context, draft).holding(self.path) or (None, "")
        if survey is None or name not in survey.conflicts:
            raise VaultkitError(
                "no-conflict",
                f"{self.path} has no mirror conflict.",
                "`vaultkit check --only mirror-conflict` lists them.",
            )
        copies = {m: survey.path(conflict_copy(name, m)) for m in survey.conflicts[name]}
        self._check_choice(survey, name)
        found = {
            p: draft.working(p) for p in (self.path, *copies.values()) if writable(draft.root, p)
        }
        texts = {path: data for path, data in found.items() if data is not None}
        unscanned = {path: data for path, data in texts.items() if data != draft.tree.read(path)}
        refuse_secrets(unscanned, self.context.settings.allow_secrets)
        self.kept[:], self.archived[:] = [self.path], []
        winner = copies.get(self.keep, self.path)
        if self.keep == BOTH and self.path not in texts:
            winner = next(iter(texts), self.path)
        if winner not in texts:
            problem = f"{winner} is missing, so that version cannot be kept."
            raise VaultkitError("no-note", problem, f"Use --keep with one of: {', '.join(copies)}.")
        for path, data in texts.items():
            if path == winner:
                draft.write(self.path, data, replaces=texts.get(self.path))
            elif self.keep == BOTH:
                self._keep_beside(survey, name, path, data)
            else:
                why = f"Lost to {self.keep}'s version in `resolve`."
                self.archived.append(
                    archive(draft, survey.settings, path, data, why, replaced=True)
                )
        if self.path not in texts and (index := draft.read(survey.path(INDEX_NAME))):
            draft.write(survey.path(INDEX_NAME), with_entry(index, name))
        for path in copies.values():
            draft.write(path, None, replaces=texts.get(path))
        return f"vaultkit: resolve {name}, keeping {self.keep}"

    def _check_choice(self, survey: SourceSurvey, name: str) -> None:
        choices = [*survey.sides(name), BOTH]
        if self.keep not in (*choices, MIRROR):
            raise VaultkitError(
                "bad-choice",
                f"{self.keep} holds no version of {self.path}.",
                f"Use --keep with one of: {', '.join(choices)}.",
            )

    def _keep_beside(self, survey: SourceSurvey, name: str, copy: str, data: bytes) -> None:
        """The conflict copy becomes a fact of its own, with an entry of its own."""
        draft, machine = survey.draft, (conflict_of(copy) or ("", ""))[1]
        path = next(filter(draft.is_free, numbered(survey.path(with_suffix(name, f"-{machine}")))))
        draft.write(path, data)
        self.kept.append(path)
        if index := draft.read(survey.path(INDEX_NAME)):
            own_name = path.removeprefix(f"{survey.folder}/")
            line = entry_line(
                stem_of(path), own_name, f"{machine}'s version; it differs from {stem_of(name)}"
            )
            draft.write(survey.path(INDEX_NAME), with_line(index, line))
