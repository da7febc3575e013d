"""The MCP tools. Each docstring is what the agent reads.

No argument names a file or folder to read or commit: the project is the client's working folder.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from vaultkit.agents.replies import page
from vaultkit.context import Context, unattended_vault
from vaultkit.results import to_plain
from vaultkit.vault import DEFAULT_BUDGET, Vault

Verified = Annotated[
    str | None, Field(description="What you ran to check it. Without it, it is labelled unchecked.")
]
Project = Annotated[
    str | None, Field(description="The project's name. Default: the working repository's.")
]
ThisProject = Annotated[
    bool,
    Field(description="Only this project's memory and instruction files, mirrored or not."),
]
# A model often sends a list of one as a plain string.
Names = Annotated[tuple[str, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str) else v)]

# Codex allows a tool 60 s. A first index by meaning takes longer, and resumes at the next call.
_INDEXING_SECONDS = 20
READING_TOOLS = ("brief", "search", "read", "check", "overview")
WRITING_TOOLS = ("update", "handoff", "close", "remember", "decide", "fix", "recheck", "prune")


class Tools:
    """`agent` is "claude" or "codex" when the client is one of those."""

    def __init__(self, vault: Path | None, agent: str | None) -> None:
        self._path = vault
        self._agent = agent

    @property
    def _vault(self) -> Vault:
        # Found for each call, so that `vaultkit init` needs no restart of the agent.
        return Vault(unattended_vault(self._path))

    def update(
        self,
        title: Annotated[str, Field(description="What was done, in a few words.")],
        body: Annotated[str, Field(description="Markdown: what changed, why, and what is open.")],
        verified: Verified = None,
        project: Project = None,
        date: Annotated[str | None, Field(description="YYYY-MM-DD. Default: today.")] = None,
        supersedes: Annotated[Names, Field(description="Notes that this makes outdated.")] = (),
        append: Annotated[
            bool, Field(description="Add to the note that you wrote earlier under this title.")
        ] = False,
    ) -> object:
        """Update the user's second brain (Obsidian, SoT): write a dated session note, link it
        from the index, mirror agent memory, commit and push. Write from the diff and command
        output, not from an earlier summary. Secret values are refused."""
        return self._vault.update(
            title,
            body,
            verified=verified,
            project=project,
            date=date,
            supersedes=supersedes,
            append=append,
        )

    def brief(
        self,
        project: Project = None,
        budget: Annotated[
            int, Field(description="The most characters.", ge=1, le=DEFAULT_BUDGET)
        ] = DEFAULT_BUDGET,
    ) -> object:
        """What you need to start on a project: the last handoff, decisions in force, open
        questions, and where git contradicts them. Uses no network."""
        # Without `repo`, a project's name would lead to the files of another checkout.
        return self._vault.brief(
            project=project, repo=Path.cwd(), budget=budget, memory_index=self._agent != "claude"
        )

    def overview(
        self,
        since: Annotated[
            str | None, Field(description="List the sessions from this day on, YYYY-MM-DD.")
        ] = None,
        project: Annotated[str | None, Field(description="Only this project.")] = None,
    ) -> object:
        """What is open, waiting and stale across all of the user's projects: threads, questions,
        proposals and recent sessions. Uses no network."""
        return self._vault.overview(since=since, project=project)

    def handoff(
        self,
        task: Annotated[str, Field(description="What you worked on, in a few words.")],
        status: Annotated[str, Field(description="Where the work stands.")],
        ran: Annotated[Names, Field(description="The commands that you ran.")],
        next: Annotated[
            str,
            Field(description="The next step, for a new agent. Needed unless done."),
        ] = "",
        blockers: Annotated[
            str, Field(description='What blocks it, or "none". Needed unless done.')
        ] = "",
        done: Annotated[bool, Field(description="The work is finished: end its thread.")] = False,
        continues: Annotated[
            Names, Field(description="Open handoffs that this one takes over, by path or task.")
        ] = (),
        agent: Annotated[
            str, Field(description="Who you are. Needed unless you are Claude Code or Codex.")
        ] = "",
        verified: Verified = None,
        body: Annotated[str | None, Field(description="Dead ends and detail.")] = None,
        project: Project = None,
        since: Annotated[str | None, Field(description="List changes since this commit.")] = None,
        changed: Annotated[Names, Field(description="Changed files. Default: git's list.")] = (),
        decisions: Annotated[Names, Field(description="Decisions that apply, by name or id.")] = (),
    ) -> object:
        """Write down where the work stands, for the next agent. Use it before you stop with work
        unfinished. Git supplies the repository, branch and commit."""
        return self._vault.handoff(
            task,
            agent=agent or self._agent or "",
            status=status,
            next=next,
            blockers=blockers,
            ran=ran,
            verified=verified,
            body=body,
            project=project,
            since=since,
            changed=changed,
            decisions=decisions,
            done=done,
            continues=continues,
        )

    def close(
        self,
        handoff: Annotated[str, Field(description="The thread's handoff, by path or task.")],
        reason: Annotated[str, Field(description="Why it ends.")] = "",
    ) -> object:
        """End an open thread that is finished or dropped, so that briefs no longer list it.
        The handoff stays in the vault."""
        return self._vault.close(handoff, reason=reason)

    def remember(
        self,
        title: Annotated[str, Field(description="The fact in a few words.")],
        type: Annotated[
            Literal["feedback", "project", "reference", "user"],
            Field(description="A correction, a fact of this project, a pointer, or of the user."),
        ],
        body: Annotated[str, Field(description="The fact, with its reason.")],
        verified: Verified = None,
        check: Annotated[
            str | None, Field(description="The command that proves it. Stored, never run.")
        ] = None,
        expires: Annotated[str | None, Field(description="Its last day, YYYY-MM-DD.")] = None,
        replaces: Annotated[
            str | None, Field(description="A fact that it corrects, to archive in the vault.")
        ] = None,
        force: Annotated[
            bool, Field(description="Accept text that was misread as a date or live state.")
        ] = False,
        this_machine: Annotated[
            bool, Field(description="It is true of this computer only, so no other gets it.")
        ] = False,
    ) -> object:
        """Keep one durable fact in this project's agent memory: a decision with its reason, a dead
        end, or a repeated correction. Secrets, relative dates and live state are refused."""
        return self._vault.remember(
            title,
            type=type,
            body=body,
            verified=verified,
            check=check,
            expires=expires,
            replaces=replaces,
            force=force,
            this_machine=this_machine,
        )

    def search(
        self,
        query: Annotated[
            str | None, Field(description="A plain question. With a filter, it is optional.")
        ] = None,
        limit: Annotated[int, Field(description="The most hits.", ge=1, le=50)] = 10,
        project: Annotated[
            str | None, Field(description='Only this project, or "." for the working one.')
        ] = None,
        kind: Annotated[
            Names, Field(description="Only these: session, fact, handoff, decision, note.")
        ] = (),
        since: Annotated[str | None, Field(description="The first day, YYYY-MM-DD.")] = None,
        until: Annotated[str | None, Field(description="The last day, YYYY-MM-DD.")] = None,
        semantic: Annotated[bool, Field(description="Also search by meaning. Slower.")] = False,
    ) -> object:
        """Search notes, facts and handoffs. Each hit has a date and a snippet, and says if it is
        stale, superseded or archived. Pass its path to `read`; but if its origin is project,
        memory or parked, open the path with your own file tool."""
        vault = self._vault
        result = vault.search(
            query,
            limit,
            project=project,
            kind=kind,
            since=since,
            until=until,
            repo=Path.cwd(),
            semantic=semantic,
            indexing_seconds=_INDEXING_SECONDS,
        )
        context = Context.load(vault.path)
        # Search itself follows no symlink out of the other origins.
        hits = tuple(
            hit
            for hit in result.hits
            if hit.origin not in ("vault", "continuity") or _stays_inside(context, hit.path)
        )
        return replace(result, hits=hits, warnings=result.warnings + _withheld(result.hits, hits))

    def read(
        self,
        note: Annotated[str, Field(description="A path from another tool, or a note's name.")],
        offset: Annotated[int, Field(description="`next_offset` of the last page.", ge=0)] = 0,
    ) -> object:
        """Read one note, with the notes that link to it. A long note comes in pages. If it is
        a fact that is out of date, `warnings` says why."""
        vault = self._vault
        result, context = vault.read(note), Context.load(vault.path)
        if offset == 0 and context.settings.is_mirrored(result.path):
            from vaultkit.agents.fact_doubts import doubts_about

            doubts = doubts_about(vault.path / result.path, context)
            result = replace(result, warnings=(*result.warnings, *doubts))
        text = page(result.text, offset)
        end, length = offset + len(text), len(result.text)
        paging = {"length": length, "next_offset": end if end < length else None}
        return to_plain(result) | {"text": text} | paging

    def check(
        self,
        only: Annotated[Names, Field(description="Finding codes, such as unlinked-session.")] = (),
        this_project: ThisProject = False,
    ) -> object:
        """Audit the vault for unlinked sessions, broken links, stale memory and unpushed work.
        The most urgent findings come first, each with its fix. Uses no network."""
        vault = self._vault
        result = vault.check(only or None, repo=Path.cwd() if this_project else None)
        context = Context.load(vault.path)
        paths = {item.path for item in result.findings if item.path}
        # An absolute path is agent memory, which the audit names on purpose.
        outside = {
            p for p in paths if not p.startswith(("/", "~")) and not _stays_inside(context, p)
        }
        findings = tuple(item for item in result.findings if item.path not in outside)
        warnings = result.warnings + _withheld(result.findings, findings)
        return replace(result, findings=findings, warnings=warnings)

    def fix(
        self,
        notes: Annotated[Names, Field(description="Only these, as `check` names them.")] = (),
        only: Annotated[Names, Field(description="Finding codes, such as broken-link.")] = (),
        this_project: ThisProject = False,
        dry_run: Annotated[bool, Field(description="Show the changes, and make none.")] = False,
    ) -> object:
        """Apply the fixes that need no judgement: a path or link that git shows was renamed, a
        foreign home, an unindexed fact, an unlinked session, a pending restore. It never deletes
        or rewords a fact, and never commits in a project."""
        repo = Path.cwd() if this_project else None
        return self._vault.fix(notes, only=only or None, repo=repo, dry_run=dry_run)

    def recheck(
        self,
        note: Annotated[str, Field(description="The fact's name, or its path from `check`.")],
        verified: Annotated[str, Field(description="What you read or ran.")],
    ) -> object:
        """Record that you held a fact against its sources today, and that it is true. This clears
        needs-review until the code changes again. It does not clear a stale-* warning."""
        return self._vault.recheck(note, verified=verified)

    def prune(
        self,
        notes: Annotated[Names, Field(description="Names, or paths from `check`.")],
        reason: Annotated[str, Field(description="Why they go. The log keeps it.")],
    ) -> object:
        """Archive facts or notes that are wrong or no longer matter. Nothing is deleted."""
        return self._vault.prune(notes, reason=reason)

    def decide(
        self,
        title: Annotated[str, Field(description="The decision, in a line.")],
        why: Annotated[str, Field(description="The reason.")],
        consequence: Annotated[str, Field(description="What follows from it.")],
        project: Project = None,
        in_repository: Annotated[
            bool, Field(description="Once confirmed, keep it in this repository's docs/decisions.")
        ] = False,
    ) -> object:
        """Propose a decision. It is no rule until the user runs `vaultkit confirm ID` in their own
        terminal, so tell them the id. No tool can confirm it."""
        repo = Path.cwd() if in_repository else None
        return self._vault.decide(
            title, why=why, consequence=consequence, project=project, repo=repo
        )


def _stays_inside(context: Context, path: str) -> bool:
    # This is imported late, since a client waits only a second for the list of tools.
    from vaultkit.commands.read import stays_inside

    return stays_inside(context, path)


def _withheld(found: tuple[object, ...], shown: tuple[object, ...]) -> tuple[str, ...]:
    """Return the warning about what a reply leaves out, if it leaves out anything."""
    count = len(found) - len(shown)
    if not count:
        return ()
    return (f"Left out: {count:,} from files that a symlink puts outside the vault.",)
