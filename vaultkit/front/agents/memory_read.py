"""`hook memory-read`: tells an agent when a fact that it has just opened cannot be trusted.

The hook runs after every read of a Markdown file, so it imports little until it meets a fact.
"""

import os
import shlex
from pathlib import Path

from vaultkit.core.base.checkouts import is_checkout
from vaultkit.core.base.files import home_relative, typed_path
from vaultkit.front.agents.hooks import Event, if_unfinished

_MAX_FACTS = 5


def lines_for(event: Event, vault: str | None) -> list[str]:
    opened = [path for path in _files_named(event["tool_input"]) if path.suffix == ".md"]
    facts = list(filter(_may_be_a_fact, opened))
    if not facts:
        return []
    more = f" and {len(facts) - 1:,} more" if facts[1:] else ""
    if_unfinished[:] = [
        f"vaultkit: Not checked: {home_relative(facts[0])}{more}. This hook could not finish, so "
        "run `vaultkit check --repo .` in the project before you rely on that."
    ]
    from vaultkit.front.agents.prepared import prepared

    args = (vault or "", *map(str, facts[:_MAX_FACTS]))

    def known_so_far() -> dict[str, list[str]]:
        from vaultkit.front.agents.fact_doubts import prepare

        return prepare(*args, ask_git=False)

    answer = prepared("vaultkit.front.agents.fact_doubts", *args, meanwhile=known_so_far)
    lines = []
    for fact, doubts in answer.items():
        if doubts:
            lines.append(
                f"vaultkit: do not rely on {home_relative(fact)} until you have checked it."
            )
            lines += (f"- {doubt}" for doubt in doubts)
    if len(facts) > _MAX_FACTS:
        lines.append(
            f"vaultkit: only the first {_MAX_FACTS} of these {len(facts):,} facts were checked. "
            "`vaultkit check --repo .` checks them all."
        )
    return lines


def _may_be_a_fact(path: Path) -> bool:
    """Say whether a file is in this project's memory, or in a folder that looks like memory."""
    # A repository may keep an index of its own at its top, beside files that are not facts.
    has_index = path.with_name("MEMORY.md").is_file() and not is_checkout(path.parent)
    if has_index or path.parent.name in ("memory", "memories", "memory-bank"):
        return True
    from vaultkit.content.memory.claude.locate import memory_folder

    return path.is_relative_to(memory_folder(Path.cwd()).resolve())


def _files_named(tool_input: dict[str, str]) -> list[Path]:
    """Return the file that Claude Code's Read opened, or the files that a shell command names."""
    if "file_path" in tool_input:
        return [Path(os.path.realpath(tool_input["file_path"]))]
    words = shlex.shlex(tool_input.get("command", ""), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    found: list[Path] = []
    folder, previous = Path.cwd(), ""
    try:
        for word in words:
            path = folder / typed_path(os.path.expandvars(word))
            if previous == "cd":
                folder = path
            elif word.endswith(".md"):
                found += [path] if path.is_file() else sorted(path.parent.glob(path.name))
            previous = word
    except (OSError, ValueError):  # The rest has an unpaired quote, as a here-document may.
        pass
    return list(dict.fromkeys(Path(os.path.realpath(path)) for path in found))
