"""Scripts: those that a note runs, and those that a project's manifests define.

Both are spelled as `RUNNER:SCRIPT`, such as `npm:seed`, so that they can be compared.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

_RUNNER_OF = {
    "package.json": "npm",
    "deno.json": "deno",
    "composer.json": "composer",
    "makefile": "make",
    "gnumakefile": "make",
    "justfile": "just",
    ".justfile": "just",
    "taskfile.yml": "task",
    "taskfile.yaml": "task",
    "rakefile": "rake",
    "pyproject.toml": "python",
}
_SCRIPT = r"(?P<script>[A-Za-z][\w:.-]*\w)(?![\w:<{*-]*[<{*])"
_OPTIONS = r"(?:(?:--filter|--prefix|--workspace|--cwd|-[CFw]) \S+ |-\S+ )*"
_CALLS = {
    "npm": rf"(?:npm {_OPTIONS}run(?:-script)?|(?:pnpm|yarn|bun)(?: {_OPTIONS}run)?)",
    "deno": "deno task",
    "composer": "composer(?: run(?:-script)?)?",
    "make": "make",
    "just": "just",
    "task": "task",
    "rake": "rake",
    "python": "(?:uv|poetry|pdm|hatch) run",
}
_CALL_PATTERNS = {
    runner: re.compile(rf"(?<![\w-]){call} {_OPTIONS}{_SCRIPT}") for runner, call in _CALLS.items()
}
_ANY_RUNNER = re.compile(r"npm |yarn |bun |task |composer |make |just |rake | run ")
_BARE_SCRIPT = re.compile(r"[a-z][\w-]*(?::[a-z][\w-]*)+")
_MAKE_TARGETS = re.compile(r"^([\w.-][\w. -]*)::?(?!=)", re.MULTILINE)
_DEFINITIONS = {
    "just": re.compile(r"^(?:alias |@)?([\w-]+)[^:\n]*:", re.MULTILINE),
    "task": re.compile(r"^ {2,4}([\w:-]+):", re.MULTILINE),
    "rake": re.compile(r"\btask[ (]+[:\"']?(\w+)"),
}


def script_calls(text: str, *, in_prose: bool = False) -> Iterator[tuple[str, int, int]]:
    """Yield each script that a text runs, with where the call starts and ends."""
    if not in_prose and _BARE_SCRIPT.fullmatch(text):
        yield f"npm:{text}", 0, len(text)
    elif _ANY_RUNNER.search(text):
        for runner, pattern in _CALL_PATTERNS.items():
            for call in pattern.finditer(text):
                # In a sentence, "make sure" and "just check" are no commands.
                if not in_prose or " run " in call[0]:
                    yield f"{runner}:{call['script']}", call.start(), call.end()


@lru_cache(maxsize=64)  # asked for each version of a file in turn
def runner_of(path: str) -> str | None:
    """Return the program that runs the scripts which a file defines, if it is such a file."""
    name = path.rpartition("/")[2].lower()
    if name.endswith((".mk", ".just", ".rake")):
        return {"mk": "make"}.get(suffix := name.rpartition(".")[2], suffix)
    return _RUNNER_OF.get(name)


def scripts_in(path: str, data: bytes) -> set[bytes]:
    runner = runner_of(path)
    if runner is None:
        return set()
    text = data.decode("utf-8-sig", "replace")
    if runner == "make":
        names = [name for targets in _MAKE_TARGETS.findall(text) for name in targets.split()]
    elif runner in _DEFINITIONS:
        names = _DEFINITIONS[runner].findall(text)
    else:
        try:
            names = _declared(runner, text)
        except (ValueError, AttributeError, TypeError, RecursionError):
            # It does not parse, so any of its words may be a script.
            names = re.findall(r"[\w:.-]+", text)
    return {f"{runner}:{name}".encode(errors="replace") for name in names}


def _declared(runner: str, text: str) -> list[str]:
    if runner != "python":
        manifest = json.loads(text or "{}")
        return [*manifest.get("scripts", ()), *manifest.get("tasks", ())]
    settings: dict[str, Any] = tomllib.loads(text)
    tools = [settings.get("tool", {}).get(name, {}) for name in ("poetry", "pdm")]
    tables = [settings.get("project", {}), *tools]
    return [name for table in tables for name in table.get("scripts", ())]
