"""What the session hooks say and do. They raise nothing, and every wait has a limit."""

import os
import re
from functools import partial
from typing import TypeVar

from vaultkit.agents.event import Event, read_event
from vaultkit.agents.launch import widen_path
from vaultkit.context import unattended_vault
from vaultkit.errors import VaultkitError
from vaultkit.files import within
from vaultkit.text import one_line, shortened
from vaultkit.vault import Vault

T = TypeVar("T")

# Past 10,000 UTF-16 units, the agents replace a hook's text with a file's path.
MAX_CONTEXT = 9_900
START_SECONDS = 15.0
# Each of two waits, where the agent allows the whole hook about a second.
_END_SECONDS = 0.25
_STDIN_SECONDS = 2.0
_CUT = "\n[Cut here. `vaultkit brief` prints the rest.]"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def respond(event: str, vault: str | None, *, dry_run: bool = False) -> str:
    """Return the text for the agent. It changes this process's working folder and PATH."""
    try:
        widen_path()
        if event == "session-start":
            text = within(START_SECONDS, partial(_session_start, vault))
        else:
            text = _session_end(vault, dry_run)
    except VaultkitError as error:
        text = _notice(str(error))
    except TimeoutError:
        text = _notice("The vault or a drive does not answer. `vaultkit status` may say more.")
    except Exception as error:
        text = _notice(_masked(f"The {event} hook failed. {type(error).__name__}: {error}"))
    return _bounded(_CONTROL.sub("\ufffd", text.replace("\r\n", "\n")))


def _session_start(vault: str | None) -> str:
    event = _enter_project(_STDIN_SECONDS)
    from vaultkit.agents import recall
    from vaultkit.agents.catching_up import catch_up

    news = list(map(_notice, _masked(catch_up(vault))))
    recall.get_ready(vault)
    # Only Claude Code loads memory by itself. A Codex that it has started inherits its variables.
    is_claude = event.get("session_id") == os.environ.get("CLAUDE_CODE_SESSION_ID")
    brief = Vault(unattended_vault(vault)).brief(memory_index=not is_claude)
    if brief.has_content:
        return "\n".join([*news, brief.text])
    lines = brief.warnings or [f"No handoff or notes for {brief.project} yet."]
    # A brief bounds its own warnings, and a cut would lose the commands at the end of a question.
    return "\n".join([*news, *(f"vaultkit: {one_line(line)}" for line in lines)])


def _session_end(vault: str | None, dry_run: bool) -> str:
    from vaultkit.agents.detached import start_sync

    if dry_run:
        return _notice(f"Would sync {unattended_vault(vault)} in the background.")
    # A sync that is skipped leaves no trace, so only a missing vault prevents it.
    notice = ""
    try:
        within(_END_SECONDS, partial(_enter_project, _END_SECONDS * 2))
    except (VaultkitError, TimeoutError) as error:
        problem = error if isinstance(error, VaultkitError) else _bad_event()
        notice = _notice(f"{problem.message} Syncing all the same.")
    try:
        within(_END_SECONDS, partial(unattended_vault, vault))
    except TimeoutError:
        notice = _notice("The vault is slow to answer. Syncing all the same.")
    start_sync(vault)
    return notice


def _enter_project(seconds: float) -> Event:
    """Read the event and go to its folder. With no event, as when run by hand, stay here."""
    try:
        event = within(seconds, read_event)
    except (OSError, ValueError, RecursionError) as error:
        raise _bad_event() from error
    if not isinstance(folder := event.get("cwd") or ".", str):
        raise _bad_event()
    try:
        os.chdir(folder)
    except (OSError, ValueError) as error:
        problem = f"The session's folder {folder} cannot be opened."
        raise VaultkitError("bad-event", problem, "Run `vaultkit brief` in the project.") from error
    return event


def _bad_event() -> VaultkitError:
    problem = "The hook's input is not the JSON object that an agent sends."
    return VaultkitError("bad-event", problem, "Run `vaultkit brief` instead.")


def _masked(said: T) -> T:
    """Mask what does not come from a `Vault` method. The end of a session seldom needs this."""
    from vaultkit.masking.replies import masked

    return masked(said)


def _notice(text: str) -> str:
    return f"vaultkit: {shortened(one_line(text), 500)}"


def _bounded(text: str) -> str:
    """Cut the text to what an agent takes in. A brief with a long next step can be longer."""
    units = text.encode("utf-16-le")
    if len(units) // 2 <= MAX_CONTEXT:
        return text
    return units[: 2 * (MAX_CONTEXT - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
