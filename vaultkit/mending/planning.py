"""Works out all that `fix` will do before it writes anything, so that a dry run shows the same."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from vaultkit.audit import drift, memory, mirror, stale
from vaultkit.audit.project import PROJECT_CODES, check_project, project_notes
from vaultkit.audit.runner import findings_of, is_dismissed
from vaultkit.audit.standing import ProjectMemory, StandingNotes
from vaultkit.audit.survey import Survey
from vaultkit.gitsync.draft import Draft
from vaultkit.gitsync.objects import CommitTree
from vaultkit.memory.entry_lines import only_entries_of
from vaultkit.memory.index import INDEX_NAME
from vaultkit.mending import mends
from vaultkit.mending.links import renamed_links
from vaultkit.mending.mends import Mend
from vaultkit.results.audit import Finding
from vaultkit.text import decode, readable
from vaultkit.writing.mirroring import MirrorJob, RestoreJob
from vaultkit.writing.run import Run

RESTORED = ("memory-behind", "mirror-source-missing")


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
        context = self.run.optional_context
        return project_notes(context, self.project) if self.project else StandingNotes(context)

    def findings(self, among: Iterable[str], *, warn: bool = False) -> list[Finding]:
        """Return the wanted findings with these codes, as the notes are now."""
        context, codes = self.run.optional_context, self.codes.intersection(among)
        found: list[Finding] = []
        warnings: tuple[str, ...] = ()
        if self.project and (own := codes & PROJECT_CODES):
            result = check_project(context, self.project, own)
            found, warnings = list(result), result.warnings
        if context and self.project and (own := codes.intersection(RESTORED)):
            behind = mirror.find_for_project(context, self.project)
            found += (item for item in behind if item.code in own)
        if context and not self.project and codes:
            result = findings_of(Survey(context), codes)
            found, warnings = list(result), result.warnings
        if warn:
            self.run.warn(*warnings)
        return list(filter(self._is_in_scope, found))

    def _is_wanted(self, item: Finding) -> bool:
        return item.code in self.codes and self._is_in_scope(item)

    def _is_in_scope(self, item: Finding) -> bool:
        context = self.run.optional_context
        if context and is_dismissed(context.settings, item):
            return False
        return self.paths is None or item.path in self.paths

    def _plan_mends(self, plan: Plan) -> None:
        standing, context = plan.standing, self.run.optional_context
        found: list[Finding] = []
        if "stale-reference" in self.codes:
            verdicts = stale.every_mention(standing, restoring=plan.restores).found
            found += (stale.as_finding(standing, verdict) for verdict in verdicts)
        if "foreign-home" in self.codes:
            found += drift.every_mention(standing)
        found = list(filter(self._is_wanted, found))
        plan.unmended = [item for item in found if not item.replacement]
        plan.mends = list(mends.replacements(found))
        if context and not self.project and "broken-link" in self.codes:
            survey = Survey(context)
            broken = filter(self._is_wanted, findings_of(survey, {"broken-link"}))
            plan.mends += renamed_links(survey, broken)
        if "memory-unindexed" in self.codes:
            unindexed = (x for x in memory.find_in(standing) if x.code == "memory-unindexed")
            wanted = filter(self._is_wanted, unindexed)
            plan.mends += list(mends.missing_entries(standing, wanted, plan.mends))

    def _waiting_restores(self, plan: Plan) -> dict[str, Finding]:
        """Return the mirror's files that the agent is to get. A restore that retires one is left.

        A fact that is to be mended gets a waiting edit even unasked, or the two would conflict.
        """
        facts = filter(None, (plan.standing.fact_at(mend.path) for mend in plan.mends))
        mended = {f"{own.mirror}/{name}" for own, name in facts if own.mirror}
        context = self.run.optional_context
        if not (context and context.settings.sources):
            return {}
        if not mended and self.codes.isdisjoint(RESTORED):
            return {}
        if self.project:
            found = mirror.find_for_project(context, self.project)
        else:
            found = mirror.findings_in(plan.standing.mirror)
        return {
            path: item
            for item in found
            if item.code in RESTORED and item.command == ("restore",)
            if self._is_wanted(item) or item.path in mended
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
        unlinked = {f.path: f for f in self.findings(["unlinked-session"]) if f.path and f.command}
        if not unlinked:
            return
        lists = Survey(self.run.context).session_lists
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
    return replace(own, loaded=loaded)
