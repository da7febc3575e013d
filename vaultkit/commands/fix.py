"""`fix`: apply the corrections that need no judgement. No fact is deleted or reworded."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from vaultkit.arguments import existing_folder
from vaultkit.audit import mirror
from vaultkit.audit.finding import CODES
from vaultkit.audit.project import PROJECT_CODES, check_project, project_notes
from vaultkit.audit.runner import findings_of, is_dismissed, known_codes
from vaultkit.audit.standing import StandingNotes
from vaultkit.audit.survey import Survey
from vaultkit.commands.link import link
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.objects import CommitTree
from vaultkit.mending import mends
from vaultkit.mending.choosing import chosen_note
from vaultkit.mending.links import renamed_links
from vaultkit.mending.rewriting import Rewriter
from vaultkit.results.audit import Finding, Fixed, FixResult
from vaultkit.writing.mirroring import MirrorJob, RestoreJob
from vaultkit.writing.run import Run

_RESTORED = ("memory-behind", "mirror-source-missing")
FIXABLE = (
    "stale-reference",
    "foreign-home",
    "broken-link",
    "memory-unindexed",
    "unlinked-session",
    *_RESTORED,
)


def fix(
    run: Run,
    notes: Sequence[str],
    only: Iterable[str] | str | None,
    repo: Path | None,
) -> FixResult:
    codes = set(CODES) if only is None else _fixable(known_codes(only))
    fixing = _Fixing(run, None if repo is None else existing_folder(repo), codes, notes)
    # A restore comes first, since it may bring a fact that is corrected already.
    fixing.restore()
    fixing.link_sessions()
    fixing.mend_text()
    left = tuple(fixing.left())
    return run.result(FixResult, fixed=tuple(fixing.fixed), left=left, kept=tuple(fixing.kept))


def _fixable(codes: set[str]) -> set[str]:
    if others := sorted(codes.difference(FIXABLE)):
        raise VaultkitError(
            "unknown-code",
            f"`fix` cannot mend {others[0]}, which needs judgement or another command.",
            f"Follow that finding's own advice, or use one of: {', '.join(FIXABLE)}.",
        )
    return codes


def _require_covered(standing: StandingNotes, path: str) -> None:
    """Refuse a note that this run would not look at, and so would wrongly call sound."""
    is_in_vault = not (standing.project or path.startswith("~/") or Path(path).is_absolute())
    is_instruction = any(note.path == path for note in standing.instructions)
    if not (is_in_vault or is_instruction or standing.fact_at(path)):
        raise VaultkitError(
            "no-note",
            f"{path} is not among the notes that this `fix` covers.",
            "For a fact or an instruction file, give its project with --repo DIR.",
        )


class _Fixing:
    """One run of `fix`, over a vault or over one project."""

    def __init__(
        self,
        run: Run,
        project: Path | None,
        codes: set[str],
        notes: Sequence[str],
    ) -> None:
        self._run = run
        self._context = run.optional_context
        self._project = project
        self._codes = codes
        self._paths = self._named_paths(notes) if notes else None
        self._answered: list[Finding] = []
        self.fixed: list[Fixed] = []
        self.kept: list[str] = []

    def restore(self) -> None:
        """Give the agent the facts that it lacks. A restore that would retire one is left."""
        pending = [item for item in self._findings(_RESTORED) if item.command == ("restore",)]
        paths = {path: item for item in pending for path in self._files_under(item.path or "")}
        if not paths:
            return
        mirroring = MirrorJob(self._run)
        self._run.save(jobs=[mirroring], after_pull=mirroring)
        job = RestoreJob(mirroring, only={p for p in paths if (self._root / p).is_file()})
        job.save(mirroring)
        mirroring.report()
        for path in job.restored:
            item = paths.get(path, pending[0])
            self._record(item, Fixed(item.code, path, None, "", "restored to agent memory"))

    def link_sessions(self) -> None:
        # The finding about an index that lists its sessions with a query has no command.
        unlinked = {f.path: f for f in self._findings(["unlinked-session"]) if f.path and f.command}
        # A session that git lacks is its owner's to send, which `link` does.
        repo = self._run.repo if unlinked else None
        head = CommitTree(repo, repo.commit_at("HEAD")) if repo else None
        named = [self._root / path for path in unlinked if head is None or head.entry(path)]
        if not named:
            return
        for path in link(self._run, named, include=()).linked:
            if item := unlinked.get(path):
                self._record(item, Fixed(item.code, path, None, "", "linked from the index"))

    def mend_text(self) -> None:
        standing = self._standing()
        by_note: dict[str, list[mends.Mend]] = {}
        for mend in self._mends(standing):
            by_note.setdefault(mend.path, []).append(mend)
        rewriter = Rewriter(self._run, standing, "The text before `vaultkit fix` corrected it.")
        done: list[tuple[mends.Mend, Fixed]] = []
        for path, own in sorted(by_note.items()):
            try:
                before = rewriter.read(path)
                after, applied = mends.apply(before, own)
                if applied:
                    rewriter.write(path, before, after)
                    done += applied
            except VaultkitError as error:
                self._run.leave_unfinished(f"{error.message} {error.fix}")
        unchanged = rewriter.finish("vaultkit: mend renamed paths and links")
        for mend, account in done:
            if mend.path not in unchanged:
                self._record(mend.answers, account)
        self.kept = rewriter.kept

    def left(self) -> list[Finding]:
        """Return what still needs action, and what `fix` looked at and could not mend."""
        answered = {(item.code, item.path, item.target) for item in self._answered}
        wanted = [c for c in self._codes if CODES[c].severity != "info" or c in FIXABLE]
        found = self._findings(wanted, warn=True)
        if self._run.dry_run:
            return [item for item in found if (item.code, item.path, item.target) not in answered]
        return found

    def _mends(self, standing: StandingNotes) -> list[mends.Mend]:
        found: list[mends.Mend] = []
        if "stale-reference" in self._codes:
            found += mends.renamed_paths(standing)
        if "foreign-home" in self._codes:
            found += mends.foreign_homes(standing)
        if self._context and not self._project:
            survey = Survey(self._context)
            found += renamed_links(survey, self._findings(["broken-link"], survey))
        wanted = [mend for mend in found if self._is_wanted(mend.answers)]
        unindexed = self._findings(["memory-unindexed"])
        return [*wanted, *mends.missing_entries(standing, unindexed, wanted)]

    def _findings(
        self, among: Iterable[str], survey: Survey | None = None, *, warn: bool = False
    ) -> list[Finding]:
        """Return the wanted findings with these codes. Without a `survey`, it looks afresh."""
        codes = self._codes.intersection(among)
        found: list[Finding] = []
        warnings: tuple[str, ...] = ()
        if self._project and (own := codes & PROJECT_CODES):
            result = check_project(self._context, self._project, own)
            found, warnings = list(result), result.warnings
        if self._context and self._project and (own := codes.intersection(_RESTORED)):
            behind = mirror.find_for_project(self._context, self._project)
            found += (item for item in behind if item.code in own)
        if self._context and not self._project and codes:
            result = findings_of(survey or Survey(self._context), codes)
            found, warnings = list(result), result.warnings
        if warn:
            self._run.warn(*warnings)
        return list(filter(self._is_wanted, found))

    def _is_wanted(self, item: Finding) -> bool:
        if self._context and is_dismissed(self._context.settings, item):
            return False
        return self._paths is None or item.path in self._paths

    def _named_paths(self, notes: Sequence[str]) -> set[str]:
        """Return each note's path. A fact has two, since findings may give the mirror's copy."""
        standing = self._standing()
        paths = {chosen_note(standing, note) for note in notes}
        for path in paths:
            _require_covered(standing, path)
        for memory, name in filter(None, map(standing.fact_at, list(paths))):
            if memory.mirror:
                paths.add(f"{memory.mirror}/{name}")
            if memory.folder:
                paths.add(standing.label(memory.folder / name))
        return paths

    def _standing(self) -> StandingNotes:
        if self._project:
            return project_notes(self._context, self._project)
        return StandingNotes(self._context)

    @property
    def _root(self) -> Path:
        return self._run.context.root

    def _files_under(self, path: str) -> list[str]:
        """Return the mirror's files that a finding means: one fact, or all that a wipe took."""
        if (self._root / path).is_file():
            return [path]
        memories = (memory for memory in self._standing().memories if memory.mirror == path)
        lacking = (name for m in memories for name in m.mirrored if name not in m.loaded)
        return [f"{path}/{name}" for name in lacking]

    def _record(self, item: Finding, account: Fixed) -> None:
        self._answered.append(item)
        self.fixed.append(account)
