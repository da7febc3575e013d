"""Works out all that `fix` will do before it writes anything, so that a dry run shows the same."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from vaultkit.content.memory.entry_lines import only_entries_of
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.core.base.results.checks import Finding
from vaultkit.core.base.text import decode, readable
from vaultkit.core.git.draft import Draft
from vaultkit.core.git.objects import CommitTree
from vaultkit.services.checks import runner
from vaultkit.services.checks.finding import rules_in
from vaultkit.services.checks.fixes import mends
from vaultkit.services.checks.fixes.links import renamed_links
from vaultkit.services.checks.fixes.mends import Mend
from vaultkit.services.checks.scope import Scope
from vaultkit.services.checks.standing import ProjectMemory, StandingNotes
from vaultkit.services.checks.survey import Survey
from vaultkit.services.saving.mirroring import MirrorJob, RestoreJob
from vaultkit.services.saving.run import Run

_RESTORED = {"memory-behind", "mirror-source-missing"}


@dataclass
class Plan:
    standing: StandingNotes  # as the notes will be after the restore
    restores: dict[str, Finding] = field(default_factory=dict)  # by the mirror's path
    mends: list[Mend] = field(default_factory=list)
    sessions: dict[str, Finding] = field(default_factory=dict)  # to link from the index
    relinked: list[Finding] = field(default_factory=list)  # sessions that a mend links again
    unmended: list[Finding] = field(default_factory=list)  # each mention that needs a reader


@dataclass
class Planner:
    """Plans for a vault or for one project, and for only these codes and, if given, notes."""

    run: Run
    project: Path | None
    codes: set[str]
    paths: set[str] | None = None

    def plan(self) -> Plan:
        plan = Plan(self.standing())
        self._plan_mends(plan)
        if waiting := self._waiting_restores(plan):
            self._rehearse(plan, waiting)
            self._plan_mends(plan)
        self._plan_sessions(plan)
        return plan

    def standing(self) -> StandingNotes:
        return StandingNotes(self.run.optional_context, self.project)

    def left(self, codes: set[str]) -> list[Finding]:
        """Check the notes as they are now, and warn of what could not be checked."""
        if self.project:
            scope = Scope.of_project(self.run.optional_context, self.project)
            codes = codes & {*rules_in("project", has_vault=False), *_RESTORED}
        else:
            scope = Scope.of_vault(Survey(self.run.context))
        result = runner.run(scope, codes)
        self.run.warn(*result.warnings)
        return self._in_named_notes(result)

    def _scope(self, standing: StandingNotes) -> Scope:
        survey = Survey(standing.context) if standing.context else None
        return Scope("project" if self.project else "vault", standing, survey, every_mention=True)

    def _wanted(self, scope: Scope, *codes: str) -> list[Finding]:
        return self._in_named_notes(runner.run(scope, self.codes.intersection(codes)))

    def _in_named_notes(self, found: Iterable[Finding]) -> list[Finding]:
        return [item for item in found if self.paths is None or item.path in self.paths]

    def _plan_mends(self, plan: Plan) -> None:
        scope = self._scope(plan.standing)
        found = self._wanted(scope, "stale-reference", "foreign-home")
        plan.unmended = [item for item in found if not item.replacement]
        plan.mends = list(mends.replacements(found))
        if broken := self._wanted(scope, "broken-link"):
            plan.mends += renamed_links(scope.survey, broken)
        unindexed = self._wanted(scope, "memory-unindexed")
        plan.mends += list(mends.missing_entries(plan.standing, unindexed, plan.mends))

    def _waiting_restores(self, plan: Plan) -> dict[str, Finding]:
        """Return the mirror's files that the agent is to get. A restore that retires one is left.

        A fact that is to be mended gets a waiting edit even unasked, or the two would conflict.
        """
        facts = filter(None, (plan.standing.fact_at(mend.path) for mend in plan.mends))
        mended = {f"{own.mirror}/{name}" for own, name in facts if own.mirror}
        scope = self._scope(plan.standing)
        found = self._wanted(scope, *_RESTORED)
        if mended:
            waiting = runner.run(scope, _RESTORED, keep_dismissed=True)
            found += (item for item in waiting if item.path in mended)
        return {
            path: item
            for item in found
            if item.command == ("restore",)
            for path in self._files_under(plan.standing, item.path or "")
        }

    def _files_under(self, standing: StandingNotes, path: str) -> list[str]:
        """Return the mirror's files that a finding means: one fact, or all that a wipe took."""
        if standing.file_at(path).is_file():
            return [path]
        memories = (own for own in standing.memories if own.mirror == path)
        return [f"{path}/{n}" for own in memories for n in own.mirrored if n not in own.loaded]

    def _rehearse(self, plan: Plan, waiting: dict[str, Finding]) -> None:
        """Restore in memory only, and put the texts that the agent would get in the plan."""
        drafts: list[Draft] = []

        def keep_draft(draft: Draft) -> str:
            drafts.append(draft)
            return ""

        mirroring = MirrorJob(Run(self.run.context, push=False, dry_run=True))
        job = RestoreJob(mirroring, only=waiting)
        job.save(mirroring, keep_draft)
        first = next(iter(waiting.values()))  # it answers for MEMORY.md
        plan.restores = {path: waiting.get(path, first) for path in job.restored}
        plan.standing = self.standing()
        memories = plan.standing.memories
        memories[:] = [_as_restored(own, plan.restores, drafts[-1]) for own in memories]

    def _plan_sessions(self, plan: Plan) -> None:
        # The finding about an index that lists its sessions with a query has no command.
        scope = self._scope(plan.standing)
        found = self._wanted(scope, "unlinked-session")
        unlinked = {item.path: item for item in found if item.path and item.command}
        if not unlinked:
            return
        lists = scope.survey.session_lists
        relinked = {mend.leads_to for mend in plan.mends if mend.path in lists}
        plan.relinked = [item for path, item in unlinked.items() if path in relinked]
        # A session that git lacks is its owner's to send, which `link` does.
        repo = self.run.repo
        head = CommitTree(repo, repo.commit_at("HEAD")) if repo else None
        plan.sessions = {
            path: item
            for path, item in unlinked.items()
            if path not in relinked and (head is None or head.entry(path))
        }


def _as_restored(own: ProjectMemory, restored: Container[str], draft: Draft) -> ProjectMemory:
    names = [name for name in own.mirrored if f"{own.mirror}/{name}" in restored]
    loaded = own.loaded | {name: own.mirrored[name] for name in names}
    if INDEX_NAME in names:  # the draft's has the agent's own new lines merged in
        path = f"{own.mirror}/{INDEX_NAME}"
        index = draft.working(path) or b""
        index = only_entries_of(index, loaded, own.mirrored.keys() - loaded.keys())
        loaded[INDEX_NAME] = readable(decode(index))
    return replace(own, loaded=loaded, restoring=frozenset(names))
