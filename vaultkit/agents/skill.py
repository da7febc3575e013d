"""The skill that tells an agent when to use vaultkit."""

import re
import shlex
import zlib
from pathlib import Path

from vaultkit.agents.launch import command

_SEAL = re.compile(r"<!-- Written by vaultkit setup, format 1, checksum ([0-9a-f]{8}) -->\n\Z")


def skill_text(agent: str, vault: Path | None) -> str:
    template = Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8")
    launch = f"If `vaultkit` is not on PATH, run `{shlex.join(command())}` in its place."
    if vault:
        launch += f" Add `--vault {shlex.quote(vault.as_posix())}` to every command."
    text = template.replace("{agent}", agent).replace("{launch}", launch) + "\n"
    return f"{text}<!-- Written by vaultkit setup, format 1, checksum {_checksum(text)} -->\n"


def is_unedited(text: str) -> bool:
    """Only then may set-up replace or remove it."""
    text = text.replace("\r\n", "\n")
    seal = _SEAL.search(text)
    return seal is not None and seal[1] == _checksum(text[: seal.start()])


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='surrogateescape')):08x}"
