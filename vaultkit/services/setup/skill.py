"""The skill that tells an agent when to use vaultkit, and the seal that shows it is unedited."""

import re
import shlex
import zlib
from pathlib import Path

from vaultkit.services.setup.command_line import Invocation, command

SEAL_START = "<!-- Written by vaultkit setup, format 1, checksum "
_SEAL = re.compile(rf"{SEAL_START}([0-9a-f]{{8}}) -->\n\Z")
_LAUNCH = re.compile(
    r"If `vaultkit` is not on PATH, run `(.+?)` in its place\.(?: Add `--vault (.+)` to every)?"
)


def skill_text(client: str, vault: Path | None) -> str:
    """Return the skill for a client, naming this installation of vaultkit."""
    template = Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8")
    launch = f"If `vaultkit` is not on PATH, run `{shlex.join(command())}` in its place."
    if vault:
        launch += f" Add `--vault {shlex.quote(vault.as_posix())}` to every command."
    return sealed(template.replace("{agent}", client).replace("{launch}", launch) + "\n")


def named_in_skill(text: str) -> Invocation | None:
    """Return the program and the vault that an installed skill tells the agent to use."""
    match = _LAUNCH.search(text)
    if match is None:
        return None
    try:
        vault = shlex.split(match[2])[0] if match[2] else None
        program = tuple(shlex.split(match[1]))
    except (ValueError, IndexError):  # The user has edited the sentence.
        return None
    return Invocation(program, (), vault) if program else None


def sealed(text: str) -> str:
    """Add a last line with the text's checksum."""
    return f"{text}{SEAL_START}{_checksum(text)} -->\n"


def is_unedited(text: str) -> bool:
    """Say whether a sealed text is still as set-up wrote it, and so may be replaced or removed."""
    text = text.replace("\r\n", "\n")
    seal = _SEAL.search(text)
    return seal is not None and seal[1] == _checksum(text[: seal.start()])


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='surrogateescape')):08x}"
