"""Hooks, servers and skills that set-up installed, and that are broken or out of date."""

import os
import re
import shutil
import subprocess
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import vaultkit
from vaultkit.content.memory.claude.settings import read_object
from vaultkit.core.base.caller import AGENT_NAMES
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import home_relative, read_note, typed_path
from vaultkit.core.base.machine import lacking_signposts
from vaultkit.core.base.results.checks import Finding
from vaultkit.core.base.text import decode
from vaultkit.core.context import find_vault
from vaultkit.services.checks.finding import Rule, check, finding, run_text
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.setup.command_line import Invocation, command, has_mcp
from vaultkit.services.setup.installed import (
    HOOK_EVENTS,
    client_files,
    is_unedited,
    named_in_skill,
    our_hooks,
    our_server,
    skill_text,
)

_START_SECONDS = 10


class _Part(NamedTuple):
    """One thing that set-up installed. `text` is a skill's text, and empty for the others."""

    name: str
    file: Path
    called: Invocation
    text: str = ""


@check(Rule("setup-broken", "warning", "Agent set-up that no longer runs", rank=45))
def broken_setup(scope: CheckScope) -> list[Finding]:
    """Return one finding for each client's file that has a broken part."""
    program_problem = cache(_program_problem)
    found: dict[Path, Finding] = {}
    for client, client_name in AGENT_NAMES.items():
        for part in _installed(client):
            if part.file in found or not (problem := _problem(client, part, program_problem)):
                continue
            arguments: tuple[str, ...] = ("setup", client)
            if part.called.vault:
                is_gone = not _is_vault_there(part.called.vault)
                arguments += (
                    "--vault",
                    str(scope.survey.context.root) if is_gone else part.called.vault,
                )
            fix = f"Run {run_text(*arguments)}."
            if part.text and not is_unedited(part.text):
                fix = "You have edited this skill, so set-up leaves it alone. Correct that line."
            found[part.file] = finding(
                "setup-broken",
                home_relative(part.file),
                f"{client_name}'s {part.name} {problem}.",
                fix,
                target=client,
            )
    return list(found.values())


def _installed(client: str) -> Iterator[_Part]:
    files = client_files(client)
    settings = read_object(files.hooks)
    for name in HOOK_EVENTS:
        for _, called in our_hooks(settings, name):
            yield _Part(f"{name} hook", files.hooks, called)
    if server := our_server(_servers_file(files.servers), files.servers_key):
        yield _Part("MCP server", files.servers, server)
    with suppress(OSError):
        text = decode(read_note(files.skill)).replace("\r\n", "\n")
        if named := named_in_skill(text):
            yield _Part("skill", files.skill, named, text)


def _servers_file(path: Path) -> object:
    if path.suffix == ".json":
        return read_object(path)
    try:
        return tomllib.loads(decode(read_note(path)))
    except (OSError, ValueError):  # Codex itself reports a file that it cannot load.
        return {}


def _problem(
    client: str, part: _Part, program_problem: Callable[[tuple[str, ...]], str | None]
) -> str | None:
    """Return the end of a sentence that says what is wrong with a part, or None."""
    program, args, vault = part.called
    if vault and not _is_vault_there(vault):
        return f"names the vault {vault}, which is gone"
    if lost := lacking_signposts():
        return f"uses another {lost[0].name} folder when it is started without {lost[0].variable}"
    if list(program) != command():
        return program_problem(program)
    if args == ("mcp",) and not has_mcp():
        return "cannot start, because vaultkit is installed without its `mcp` extra"
    pinned = Path(vault) if vault else None
    if is_unedited(part.text) and part.text != skill_text(client, pinned):
        return "was written by another version of vaultkit, and so were its hooks"
    return None


def _is_vault_there(given: str) -> bool:
    try:
        return find_vault(given).is_dir()
    except VaultkitError:
        return False


def _program_problem(program: tuple[str, ...]) -> str | None:
    """Start another installation of vaultkit, as the client would, to see that it is current."""
    path = shutil.which(os.path.expandvars(typed_path(program[0])))
    if path is None:
        return f"runs {program[0]}, which is gone"
    try:
        ran = subprocess.run(
            [path, *program[1:], "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_START_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return f"runs {program[0]}, which cannot start vaultkit"
    version = ran.stdout.decode(errors="replace").strip().removeprefix("vaultkit ")
    if _release_numbers(version) < _release_numbers(vaultkit.__version__):
        return f"runs vaultkit {version} from {program[0]}, and this one is {vaultkit.__version__}"
    return None


def _release_numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
