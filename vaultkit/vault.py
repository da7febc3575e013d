"""The library's front door. A method imports its command when called, to keep start-up short."""

from __future__ import annotations

import datetime
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import vaultkit  # its result types load on first use, yet `typing.get_type_hints` finds them
from vaultkit.context import Context, find_vault, optional_context
from vaultkit.masking.facade import masking_argument, masks_replies, refuse_mask

if TYPE_CHECKING:
    from vaultkit.writing.run import Run

DEFAULT_BUDGET = 9_500

PathLike = str | os.PathLike[str]


@masks_replies
class Vault:
    """An Obsidian vault. Without a path: `VAULTKIT_VAULT`, the enclosing vault, the default."""

    path: Path

    def __init__(self, path: PathLike | None = None) -> None:
        self.path = find_vault(path)
        # On the class, `init` takes any path. On an instance, it must default to this vault.
        vars(self)["init"] = partial(_init_at, self.path)

    def __repr__(self) -> str:
        return f"Vault({str(self.path)!r})"

    @staticmethod
    def init(
        path: PathLike | None = None,
        *,
        index: PathLike | None = None,
        sessions: PathLike | None = None,
        memory: Sequence[PathLike] = (),
        all_memory: bool = False,
        no_memory: Sequence[PathLike] = (),
        project: PathLike | None = None,
        same_as: Sequence[str] = (),
        not_same_as: Sequence[str] = (),
        auto_sync: bool | None = None,
        accept_remote: bool = False,
        allow_secrets: Sequence[str] = (),
        retire: str | None = None,
        continuity: PathLike | None = None,
        fallback: PathLike | None = None,
        name: str | None = None,
        branch: str | None = None,
        default: bool = False,
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.InitResult:
        """Create the vault at `path`, or adopt it and detect its layout."""
        from vaultkit.commands.init import Choices, init
        from vaultkit.memory.choosing import Answer

        choices = Choices(
            index=index,
            sessions=sessions,
            memory=_paths(memory),
            all_memory=all_memory,
            no_memory=_paths(no_memory),
            answer=Answer(project, _texts(same_as), _texts(not_same_as)),
            auto_sync=auto_sync,
            accept_remote=accept_remote,
            allow_secrets=_texts(allow_secrets),
            retire=retire,
            continuity=continuity,
            fallback=fallback,
            name=name,
            branch=branch,
            default=default,
        )
        return init(_start(None, push, dry_run), path, choices)

    def update(
        self,
        title: str,
        body: str = "",
        *,
        date: datetime.date | str | None = None,
        project: str | None = None,
        verified: str | None = None,
        supersedes: Sequence[PathLike] = (),
        include: Sequence[PathLike] = (),
        append: bool = False,
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.UpdateResult:
        """Write a session note, link it from the index, refresh the mirror, commit and push."""
        from vaultkit.commands.update import update

        return update(
            self._run(push, dry_run),
            title,
            body,
            date=date,
            project=project,
            verified=verified,
            supersedes=_paths(supersedes),
            append=append,
            include=_paths(include),
        )

    def sync(
        self,
        *,
        include: Sequence[PathLike] = (),
        all: bool = False,
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.SyncResult:
        """Finish queued work, deliver parked handoffs, refresh the mirror, pull and push."""
        from vaultkit.commands.sync import sync

        return sync(self._run(push, dry_run), include=_paths(include), everything=all)

    def link(
        self,
        notes: Sequence[PathLike] = (),
        *,
        include: Sequence[PathLike] = (),
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.LinkResult:
        """Add these sessions to the index, or else every unlinked one; commit and push."""
        from vaultkit.commands.link import link

        return link(self._run(push, dry_run), _paths(notes), include=_paths(include))

    def status(self) -> vaultkit.Status:
        """Uncommitted, unpushed and queued work, the mirror's age, and open questions."""
        from vaultkit.commands.status import status

        return status(self._context())

    def overview(
        self, *, since: datetime.date | str | None = None, project: str | None = None
    ) -> vaultkit.Overview:
        """What is open, waiting and stale in all projects, and the sessions of the last week."""
        from vaultkit.commands.overview import overview

        return overview(self._context(), since, project)

    def check(
        self,
        only: Iterable[str] | str | None = None,
        *,
        repo: PathLike | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> vaultkit.CheckResult:
        """Audit links, sessions, memory and git, with no network and no write to the vault.

        `only` limits it to some finding codes, and `repo` to one project's memory and instruction
        files. `progress` is told the notes or commits read, and their total.
        """
        from vaultkit.commands.check import check, check_repo

        if repo is not None:
            return check_repo(self._context(), Path(repo), only, progress)
        return check(self._context(), only, progress)

    @staticmethod
    def check_repo(
        repo: PathLike,
        only: Iterable[str] | str | None = None,
        *,
        progress: Callable[[int, int], None] | None = None,
    ) -> vaultkit.CheckResult:
        """Like `check` with `repo`, but it needs no vault. It uses this machine's if it has one."""
        from vaultkit.commands.check import check_repo

        return check_repo(optional_context(), Path(repo), only, progress)

    def fix(
        self,
        notes: Sequence[PathLike] = (),
        *,
        only: Iterable[str] | str | None = None,
        repo: PathLike | None = None,
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.FixResult:
        """Apply the fixes that need no judgement: to every note, to these, or to `repo`'s."""
        from vaultkit.commands.fix import fix

        return fix(self._run(push, dry_run), _paths(notes), only, _path(repo))

    @staticmethod
    def fix_repo(
        repo: PathLike,
        notes: Sequence[PathLike] = (),
        *,
        only: Iterable[str] | str | None = None,
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.FixResult:
        """Like `fix` with `repo`, but it needs no vault."""
        from vaultkit.commands.fix import fix

        return fix(_start(optional_context(), push, dry_run), _paths(notes), only, Path(repo))

    def recheck(
        self,
        note: PathLike,
        *,
        verified: str,
        repo: PathLike | None = None,
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.RecheckResult:
        """Record that a fact was held against its sources today, and is true."""
        from vaultkit.commands.recheck import recheck

        return recheck(self._run(push, dry_run), os.fspath(note), verified, _path(repo))

    @staticmethod
    def recheck_repo(
        repo: PathLike | None,
        note: PathLike,
        *,
        verified: str,
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.RecheckResult:
        """Like `recheck`, but it needs no vault."""
        from vaultkit.commands.recheck import recheck

        run = _start(optional_context(), push, dry_run)
        return recheck(run, os.fspath(note), verified, _path(repo))

    def dismiss(
        self,
        code: str,
        subject: PathLike,
        *,
        until: datetime.date | str | None = None,
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.DismissResult:
        """Silence the `code` findings whose path or target is `subject`, through `until`.

        It is kept in `vaultkit.toml`, committed and pushed.
        """
        from vaultkit.commands.dismiss import dismiss

        return dismiss(self._run(push, dry_run), code, subject, until)

    def report(
        self,
        format: str | None = None,
        *,
        output: PathLike | None = None,
        dry_run: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> vaultkit.ReportResult:
        """The weekly review, with its graph of unlinked sessions, as `text`, `markdown` or `html`.

        `output` saves it, and its suffix then sets the default format.
        """
        from vaultkit.commands.report import report

        return report(self._run(False, dry_run), format, output, progress)

    def graph(self, *, around: PathLike | None = None, depth: int = 1) -> vaultkit._Graph:
        """Notes, canvases and linked attachments by path, with an edge for each resolved link.

        Nodes have `kind`, `title` and, if dated, `date`. Edges have `kind`, `text` and `line`.
        `around` keeps what is within `depth` links of one note, in either direction.
        """
        from vaultkit.commands.graph import graph

        return graph(self._context(), around, depth)

    def export_graph(
        self, format: str = "json", *, around: PathLike | None = None, depth: int = 1
    ) -> vaultkit.GraphExport:
        """Every link, unresolved ones too, and for `graphml` or `mermaid` the document."""
        from vaultkit.commands.graph import export_graph

        return export_graph(self._context(), format, around, depth)

    def to_obsidiantools(self) -> Any:
        """A connected `obsidiantools.api.Vault` with our links. Needs the `analysis` extra."""
        from vaultkit.graph.bridge import to_obsidiantools
        from vaultkit.graph.index import load_index

        return to_obsidiantools(load_index(self.path))

    def search(
        self,
        query: str | None = None,
        limit: int = 10,
        *,
        project: str | None = None,
        kind: str | Sequence[str] = (),
        since: datetime.date | str | None = None,
        until: datetime.date | str | None = None,
        repo: PathLike | None = None,
        semantic: bool = False,
        indexing_seconds: float | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> vaultkit.SearchResult:
        """Find the notes, facts and handoffs that best answer a plain question, or else the newest.

        The result is a sequence of hits. The logs and memory of the project at `repo`, by default
        the working folder, are searched too. `semantic` also searches by meaning, after indexing
        for at most `indexing_seconds`. `progress` is told the notes read and their total.
        """
        from vaultkit.commands.search import Request, search
        from vaultkit.search.filters import Filters

        filters = Filters.parse(project, kind, since, until)
        folder = None if repo is None else Path(repo)
        request = Request(query, limit, filters, folder, semantic, indexing_seconds)
        return search(self._context(), request, progress)

    def read(self, note: PathLike) -> vaultkit.NoteText:
        """A note's text and the notes that link to it. `note` is a path, a name or a wikilink.

        It reads Markdown in the vault and in the continuity folder, and refuses anything else.
        """
        from vaultkit.commands.read import read

        return read(self._context(), note)

    def restore(
        self,
        notes: Sequence[PathLike] = (),
        *,
        undo: int | None = None,
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.RestoreResult:
        """Bring this machine's agent memory up to date, or bring back just these notes.

        `undo` takes back a change by auto-sync instead, given by the number that a brief named.
        """
        from vaultkit.commands.restore import restore

        return restore(self._run(push, dry_run), _paths(notes), undo)

    def resolve(
        self, note: PathLike, keep: str, *, push: bool = True, dry_run: bool = False
    ) -> vaultkit.ResolveResult:
        """Close a mirror conflict. `keep` is a machine's name, "mirror" or "both".

        Given a source's folder and this machine's name, it confirms the deletions in doubt.
        """
        from vaultkit.commands.resolve import resolve

        return resolve(self._run(push, dry_run), note, keep)

    def prune(
        self,
        notes: Sequence[PathLike] = (),
        *,
        reason: str,
        expired: bool = False,
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.PruneResult:
        """Move notes or facts to the archive, take them out of their index, and log why."""
        from vaultkit.commands.prune import prune

        names = _paths(notes)
        return prune(self._run(push, dry_run), names, expired=expired, reason=reason)

    def remember(
        self,
        title: str,
        *,
        type: str,
        body: str,
        verified: str | None = None,
        check: str | None = None,
        expires: datetime.date | str | None = None,
        replaces: str | None = None,
        repo: PathLike | None = None,
        force: bool = False,
        this_machine: bool = False,
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.RememberResult:
        """Write one fact to the agent memory of `repo`, or else of the working directory."""
        from vaultkit.commands.remember import remember
        from vaultkit.memory.new_fact import NewFact

        refuse_mask(f"{title} {body}", replaces)
        return remember(
            self._run(push, dry_run),
            NewFact.of(title, type, body, verified, check, expires, this_machine),
            replaces=replaces,
            repo=repo,
            force=force,
        )

    def handoff(
        self,
        task: str,
        *,
        agent: str = "",
        status: str = "",
        next: str = "",
        blockers: str = "",
        ran: Iterable[str] | str = (),
        verified: str | None = None,
        body: str | None = None,
        repo: PathLike | None = None,
        since: str | None = None,
        changed: Iterable[str] | str = (),
        project: str | None = None,
        decisions: Iterable[str] | str = (),
        done: bool = False,
        continues: Iterable[PathLike] | PathLike = (),
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.HandoffResult:
        """Write a handoff and read it back, or park it if the continuity folder is away.

        `agent`, `status`, `next`, `blockers` and `ran` are required. Git supplies the rest
        from `repo`, which is the working directory by default. Inside Claude Code and Codex,
        `agent` is known. `done` ends this thread, and `continues` ends the handoffs that it names.
        """
        from vaultkit.commands.handoff import handoff
        from vaultkit.continuity.handoff import Handoff

        if isinstance(continues, str | os.PathLike):
            continues = [continues]
        given = Handoff(
            task=task,
            agent=agent,
            status=status,
            next=next,
            blockers=blockers,
            ran=_texts(ran),
            verified=verified or "",
            body=body or "",
            changed=_texts(changed),
            project=project or "",
            decisions=_texts(decisions),
            is_done=done,
            continues=_texts(map(str, continues)),
        )
        return handoff(self._run(push, dry_run), given, _path(repo), since)

    def close(
        self, handoff: PathLike, *, reason: str = "", push: bool = True, dry_run: bool = False
    ) -> vaultkit.CloseResult:
        """End an open thread, given by its handoff's path, file name or task."""
        from vaultkit.commands.close import close

        return close(self._run(push, dry_run), str(handoff), reason)

    def brief(
        self,
        *,
        project: str | None = None,
        repo: PathLike | None = None,
        budget: int = DEFAULT_BUDGET,
        memory_index: bool | None = None,
    ) -> vaultkit.Brief:
        """What an agent with no context needs to know, held against git. Uses no network.

        `memory_index` adds the index of the project's agent memory. By default only Codex gets it.
        """
        from vaultkit.commands.brief import brief

        return brief(self._context(), project, _path(repo), budget, memory_index)

    def decide(
        self,
        title: str,
        *,
        why: str = "",
        consequence: str = "",
        project: str | None = None,
        everywhere: bool = False,
        repo: PathLike | None = None,
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.DecisionResult:
        """Propose a decision. With `repo`, it goes to that repository once it is confirmed."""
        from vaultkit.commands.decide import decide

        run = self._run(push, dry_run)
        return decide(run, title, why, consequence, project, _path(repo), everywhere)

    def decisions(self) -> vaultkit.Proposals:
        """The proposals that wait for a human, oldest first."""
        from vaultkit.commands.decisions import decisions

        return decisions(self._context())

    def confirm(
        self,
        id: str,
        *,
        yes: bool = False,
        approve: Callable[[vaultkit.Proposal], bool] | None = None,
        repo: PathLike | None = None,
        push: bool = True,
        dry_run: bool = False,
    ) -> vaultkit.DecisionResult:
        """Make a proposal a decision. `approve` asks the human; `yes` says that they agreed.
        Either is refused inside Claude Code and Codex."""
        from vaultkit.commands.confirm import confirm

        return confirm(self._run(push, dry_run), id, yes, masking_argument(approve), _path(repo))

    def archive(
        self,
        repo: PathLike,
        *,
        project: str | None = None,
        to: PathLike | None = None,
        dry_run: bool = False,
    ) -> vaultkit.ArchiveResult:
        """Copy a repository to the continuity folder, or to `to`, and verify the copy."""
        from vaultkit.commands.archive import archive

        return archive(self._run(False, dry_run), Path(repo), project, _path(to))

    @staticmethod
    def verify_archive(folder: PathLike) -> vaultkit.ArchiveResult:
        """Check an archive's checksums and bundle. Needs no vault."""
        from vaultkit.commands.archive import verify_archive

        return verify_archive(Path(folder))

    @staticmethod
    def log(
        text: str, *, repo: PathLike | None = None, dry_run: bool = False
    ) -> vaultkit.EntryResult:
        """Append a dated entry to a repository's `NOTES.md`. Needs no vault."""
        from vaultkit.commands.log import log

        return log(_start(None, False, dry_run), text, _path(repo))

    @staticmethod
    def ask(
        question: str, *, repo: PathLike | None = None, dry_run: bool = False
    ) -> vaultkit.EntryResult:
        """Queue a question for the human in a repository's `ASK.md`. Needs no vault."""
        from vaultkit.commands.ask import ask

        return ask(_start(None, False, dry_run), question, _path(repo))

    @staticmethod
    def answer(
        id: str, text: str, *, repo: PathLike | None = None, dry_run: bool = False
    ) -> vaultkit.EntryResult:
        """Answer a question in `ASK.md`. An earlier answer stays. Needs no vault.

        Inside Claude Code or Codex, the answer is marked as relayed by that agent.
        """
        from vaultkit.commands.answer import answer

        return answer(_start(None, False, dry_run), id, text, _path(repo))

    def _context(self) -> Context:
        # Read for each call: a sync may have pulled new settings since the last one.
        return Context.load(self.path)

    def _run(self, push: bool, dry_run: bool) -> Run:
        from vaultkit.commands.finish import finish_killed

        run = _start(self._context(), push, dry_run)
        finish_killed(run)
        return run


def _start(context: Context | None, push: bool, dry_run: bool) -> Run:
    from vaultkit.writing.run import Run

    return Run(context, push=push, dry_run=dry_run)


def _init_at(own: Path, path: PathLike | None = None, **options: Any) -> vaultkit.InitResult:
    return Vault.init(own if path is None else path, **options)


def _path(given: PathLike | None) -> Path | None:
    return None if given is None else Path(given)


def _paths(given: Sequence[PathLike] | os.PathLike[str]) -> list[str]:
    """Return paths as a list. One path in place of a list must not be read letter by letter."""
    if isinstance(given, str | os.PathLike):
        return [os.fspath(given)]
    return [os.fspath(path) for path in given]


def _texts(given: Iterable[str] | str) -> tuple[str, ...]:
    """Return the texts that are not blank. One text may stand in place of a list."""
    texts = [given] if isinstance(given, str) else given
    return tuple(text for text in texts if text.strip())
