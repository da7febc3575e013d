"""The MCP tools. Each docstring is what the agent reads.

No argument names a file or folder to read or commit: the project is the server's working folder.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from vaultkit.agents.replies import page
from vaultkit.context import Context
from vaultkit.results import to_plain
from vaultkit.vault import Vault
from vaultkit.vault.continuity import DEFAULT_BUDGET
from vaultkit.workflows.read import stays_inside

Verified = Annotated[
    str | None, Field(description="What you ran to check it. Without it, it is labelled unchecked.")
]
Project = Annotated[
    str | None, Field(description="The project's name. Default: the working repository's.")
]
# A model often sends a list of one as a plain string.
Names = Annotated[tuple[str, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str) else v)]


class Tools:
    def __init__(self, vault: Path | None) -> None:
        self._path = vault

    @property
    def _vault(self) -> Vault:
        # Found for each call, so that `vaultkit init` needs no restart of the agent.
        return Vault(self._path)

    def update(
        self,
        title: Annotated[str, Field(description="What was done, in a few words.")],
        body: Annotated[str, Field(description="Markdown: what changed, why, and what is open.")],
        verified: Verified = None,
        project: Project = None,
        date: Annotated[str | None, Field(description="YYYY-MM-DD. Default: today.")] = None,
        supersedes: Annotated[Names, Field(description="Notes that this makes outdated.")] = (),
    ) -> object:
        """Update the user's second brain (Obsidian, SoT): write a dated session note, link it
        from the index, mirror agent memory, commit and push. Write from the diff and command
        output, not from an earlier summary. Secret values are refused."""
        return self._vault.update(
            title, body, verified=verified, project=project, date=date, supersedes=supersedes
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
        return self._vault.brief(project=project, repo=Path.cwd(), budget=budget)

    def handoff(
        self,
        task: Annotated[str, Field(description="What you worked on, in a few words.")],
        agent: Annotated[str, Field(description="Who you are, such as claude or codex.")],
        status: Annotated[str, Field(description="Where the work stands.")],
        next: Annotated[str, Field(description="The next step, for an agent with no context.")],
        blockers: Annotated[str, Field(description='What blocks it, or "none".')],
        ran: Annotated[Names, Field(description="The commands that you ran.")],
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
            agent=agent,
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
        )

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
        )

    def search(
        self,
        query: Annotated[str, Field(description="A plain question, or a few words.")],
        limit: Annotated[int, Field(description="The most hits.", ge=1, le=50)] = 10,
    ) -> object:
        """Search notes, mirrored facts and handoffs. Each hit has a date and a snippet, and says
        if it is superseded or archived. Pass its path to `read`."""
        vault = self._vault
        result, context = vault.search(query, limit=limit), Context.load(vault.path)
        hits = tuple(hit for hit in result.hits if stays_inside(context, hit.path))
        return replace(result, hits=hits, warnings=result.warnings + _withheld(result.hits, hits))

    def read(
        self,
        note: Annotated[str, Field(description="A path from another tool, or a note's name.")],
        offset: Annotated[int, Field(description="`next_offset` of the last page.", ge=0)] = 0,
    ) -> object:
        """Read one note, with the notes that link to it. A long note comes in pages."""
        result = self._vault.read(note)
        text = page(result.text, offset)
        end, length = offset + len(text), len(result.text)
        paging = {"length": length, "next_offset": end if end < length else None}
        return to_plain(result) | {"text": text} | paging

    def check(
        self,
        only: Annotated[Names, Field(description="Finding codes, such as unlinked-session.")] = (),
    ) -> object:
        """Audit the vault for unlinked sessions, broken links, stale memory and unpushed work.
        The most urgent findings come first, each with its fix. Uses no network."""
        vault = self._vault
        result, context = vault.check(only or None), Context.load(vault.path)
        paths = {item.path for item in result.findings if item.path}
        # An absolute path is agent memory, which the audit names on purpose.
        outside = {
            p for p in paths if not p.startswith(("/", "~")) and not stays_inside(context, p)
        }
        findings = tuple(item for item in result.findings if item.path not in outside)
        warnings = result.warnings + _withheld(result.findings, findings)
        return replace(result, findings=findings, warnings=warnings)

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


def _withheld(found: tuple[object, ...], shown: tuple[object, ...]) -> tuple[str, ...]:
    count = len(found) - len(shown)
    return (f"Left out: {count:,} from files that a symlink puts outside the vault.",) * bool(count)
