"""Keeps Codex's trust with the user's hooks when one of ours is taken out.

Codex records a hook's trust under its position, as `FILE:EVENT:GROUP:NUMBER`. Removing a hook
moves the later ones up, and Codex would then skip them without a word.
"""

import json
import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path

from vaultkit.agents.settings import SettingsChange
from vaultkit.agents.tomltext import without_table
from vaultkit.memory.claude.settings import read_object
from vaultkit.wiring.installed import PlacedHook, all_hooks, value_at

# Maps a hook's old position to its new one, or to None if the hook is removed.
Moves = dict[str, str | None]


def moved_hooks(hooks_file: Path, change: SettingsChange) -> Moves:
    """Rehearse a change to the hooks file, and return the positions that it alters."""
    settings = read_object(hooks_file)
    before = list(all_hooks(settings))
    with suppress(ValueError):  # The edit of the file itself reports this.
        change(settings)
    after = {id(hook.values): _position(hook) for hook in all_hooks(settings)}
    moves = {_position(hook): after.get(id(hook.values)) for hook in before}
    return {old: new for old, new in moves.items() if old != new}


def with_trust_moved(config: str, hooks_file: Path, moves: Moves, warnings: list[str]) -> str:
    """Return `config.toml` with each record of trust at its hook's new position."""
    records = _records(config)
    renamed: dict[str, str | None] = {}
    for key in records:
        file = key.rsplit(":", 3)[0]
        position = key.removeprefix(f"{file}:")
        if position in moves and os.path.realpath(file) == os.path.realpath(hooks_file):
            renamed[key] = moves[position] and f"{file}:{moves[position]}"

    edited = config
    for old in renamed:
        if renamed[old] is None:
            edited = without_table(edited, ("hooks", "state", _escaped(old)))
    spellings = {_escaped(old): _escaped(new) for old, new in renamed.items() if new}
    edited = re.sub(r'(?<=")[^"\n]+(?=")', lambda key: spellings.get(key[0], key[0]), edited)

    expected = {renamed.get(key, key): record for key, record in records.items()}
    expected.pop(None, None)
    with suppress(tomllib.TOMLDecodeError):
        if _records(edited) == expected:
            return edited
    if any(renamed.values()):
        warnings.append(
            f"Your later hooks in {hooks_file} move up, so Codex no longer trusts them. "
            "Type /hooks in Codex to trust them again."
        )
    return config


def _records(config: str) -> dict[str, object]:
    records = value_at(tomllib.loads(config), "hooks", "state")
    return records if isinstance(records, dict) else {}


def _position(hook: PlacedHook) -> str:
    event = re.sub("(?<=.)([A-Z])", r"_\1", hook.event).lower()
    return f"{event}:{hook.group_number}:{hook.number}"


def _escaped(key: str) -> str:
    """Spell a key as it stands between TOML's double quotes."""
    return json.dumps(key, ensure_ascii=False)[1:-1]
