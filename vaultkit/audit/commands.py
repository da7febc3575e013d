"""`missing-command`: tools and slash commands that a note presents as installed. None is run."""

import os
import re
import shutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from vaultkit.audit.finding import finding
from vaultkit.audit.reading import answers, read_texts
from vaultkit.audit.standing import StandingNote
from vaultkit.audit.wording import MAX_MENTIONS, VAULT, Mention, Page
from vaultkit.memory.claude.settings import config_folder, expand, known_projects
from vaultkit.results.audit import Finding

_NAMED = re.compile(
    r"`(?P<name>/?[a-z][a-z0-9_:-]{1,60})(?P<arguments> [^`\n]{0,200})?`"
    r"|(?<![^\s(])(?P<bare>/[a-z][a-z0-9:-]{1,60}+)(?![\w/]|\.\w)"
)
_TOOL = r"(?:command|cli|(?:command-line |cli )?tool|binary|executable|script|shell alias)"
_CALLED_TOOL_BEFORE = re.compile(rf"(?i)\b{_TOOL}(?: is| called| named)?[:*\s]*\Z")
_CALLED_TOOL_AFTER = re.compile(rf"(?i)\**\s{_TOOL}\b")
_INSTALLED_BEFORE = re.compile(r"(?i)\b(?:installed (?:globally )?as|on (?:the )?path)[:*\s]*\Z")
_INSTALLED_AFTER = re.compile(
    rf"(?i)[*\s]*(?:{_TOOL} (?:is )?|(?:v?[\d.]+ )?is )(?:(?:already|globally|now) )*"
    r"(?:installed|(?:available )?(?:on|in) (?:the |my |your )?`?\$?path|available globally"
    r"|available on (?:this|both|every) (?:machine|computer)s?)\b"
)
_IT_IS_INSTALLED = re.compile(r"(?i)^[^`]*\b(?:it is|it's|which is) installed")
_RUN = re.compile(
    r"(?i)\b(?:installed|run|runs|running|use|invoke|type|call|with|via)(?: the)?[:*\s]*\Z"
)
_ORDERED = re.compile(r"(?i)\b(?:run|invoke|type)(?: the)?[:*\s]*\Z")
_SLASH_BEFORE = re.compile(r"(?i)\b(?:slash[ -]command|command|skill)(?: is| called)?[:*\s(]*\Z")
_SLASH_AFTER = re.compile(r"(?i)\**\s\(?(?:slash[ -])?(?:command|skill)\b")
_NOT_A_PROGRAM = re.compile(
    r"(?i)\b(?:packages?|librar\w+|plugins?|modules?|extensions?|skills?|fonts?|apps?|mcp|hooks?"
    r"|dependenc\w+|v?env|conda|npm|npx|pnpm|yarn|pip|gem|crate|models?|workflows?|jobs?|targets?"
    r"|(?:sub)?agents?|subcommands?|branch|services?|drivers?|themes?|tasks?)\b"
)
_LIBRARY = re.compile(r"^(?:react|vue|expo|lib|python3?-|node-|fonts?-)|-(?:plugin|dev|sdk|js)\b")
_OTHER_SLASHES = re.compile(
    r"(?i)\b(?:discord|telegram|slack|whatsapp|bots?|minecraft|in-game|endpoints?|routes?)\b"
)
_BUILT_IN = re.compile(
    r"add-dir|agents|approvals|artifacts?|autofix-pr|batch|bashes|branch|btw|bug|chrome|claude-api"
    r"|clear|code-review|color|compact|config|context|continue|copy|cost|debug|deep-research|desktop"
    r"|diff|doctor|effort|exit|export|extra-usage|fast|feedback|fewer-permission-prompts|fork|goal"
    r"|help|hooks|ide|init|insights|install-\S+|keybindings\S*|login|logout|loop|mcp|memory|mobile"
    r"|model|new|output-style|permissions|plan|plugins?|pr[-_]comments|privacy-settings|quit|rc"
    r"|recap|release-notes|reload-\S+|remember|remote-\S+|rename|reset|resume|review|rewind|run"
    r"|sandbox|schedule|security-review|settings|simplify|skills|stats|status|statusline|tasks"
    r"|teleport|terminal-setup|theme|todos|ultra\w+|undo|update-config|upgrade|usage|verify|vim"
    r"|voice|workflows"
)
# These live in a project's own environment, or in the shell.
_NEVER_ON_PATH = re.compile(
    r"pre-commit|ts-node|ts-jest|lint-staged|drizzle-kit|pip-\w+|sphinx-\w+|svelte-\w+|vue-tsc"
    r"|django-admin|golangci-lint|type-check|cd|source|export|alias|nvm|sdk|conda"
)
# A hook or cron job has a shorter PATH than the user's shell.
_HOME_BINS = (
    "bin",
    ".*/bin",
    "go/bin",
    ".local/share/pnpm",
    "Library/pnpm",
    ".*/shims",
    ".local/share/mise/shims",
    ".nvm/versions/node/*/bin",
)
_SYSTEM_BINS = (
    "/usr/local/bin",
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/snap/bin",
)
_PROJECT_BINS = (
    "",
    "bin",
    "scripts",
    "node_modules/.bin",
    ".venv/bin",
    "venv/bin",
    ".venv/Scripts",
)
_SHELL_FILES = (
    ".*rc",
    ".*profile",
    ".*aliases",
    ".*functions",
    ".zshenv",
    ".config/fish/**/*.fish",
)
_DEFINED = re.compile(r"(?m)^[ \t]*(?:(?:alias|function|abbr)(?: -\w+)* ([\w:-]+)|([\w:-]+) ?\(\))")


class CommandCheck:
    def __init__(self, root: Path) -> None:
        self._root = root

    def find(self, note: StandingNote, page: Page) -> Iterator[Finding]:
        named: dict[str, list[Mention]] = {}
        count = 0
        for match in _NAMED.finditer(page.text):
            near = (
                page.text[max(0, match.start() - 40) : match.start()],
                page.text[match.end() : match.end() + 60],
            )
            name = match["name"] or match["bare"]
            is_claim = _presents(name, bool(match["arguments"]), *near)
            if (is_claim or name in named) and count < MAX_MENTIONS:
                count += 1
                named.setdefault(name, []).append(page.mention(*match.span()))
        has_other_slashes = bool(named and _OTHER_SLASHES.search(page.text))
        claims = {}
        for name, mentions in named.items():
            first = mentions[0]
            if any(mention.is_gone or mention.is_on_a_server for mention in mentions):
                continue
            if name[0] == "/":
                is_other = has_other_slashes or bool(_BUILT_IN.fullmatch(name[1:]))
            else:
                is_other = page.is_about_a_server or bool(
                    _NOT_A_PROGRAM.search(first.sentence) or _NEVER_ON_PATH.fullmatch(name)
                )
            if not is_other and not first.is_supposed:
                claims[name] = first
        page.makes_a_claim |= bool(claims)
        present = answers(lambda name: self._has(name, note.project), claims) if claims else {}
        for name, mention in claims.items():
            if not present.get(name, True):
                where = "a skill or slash command" if name[0] == "/" else "on PATH"
                yield finding(
                    "missing-command",
                    note.path,
                    f"It presents `{name}` as installed, but that is not {where} on this machine.",
                    "Install it, or correct the note.",
                    line=mention.line,
                    target=name,
                )

    def _has(self, name: str, project: Path | None) -> bool:
        projects = (self._root, project or Path.home())
        if name[0] == "/":
            last = name[1:].rpartition(":")[2]
            own = (_slash_commands(folder / ".claude") for folder in projects)
            return os.path.lexists(name) or last in self._installed_slash_commands.union(*own)
        folders = [
            *self._program_folders,
            *(str(p / part) for p in projects for part in _PROJECT_BINS),
        ]
        return bool(shutil.which(name, path=os.pathsep.join(folders))) or name in self._aliases

    @cached_property
    def _program_folders(self) -> list[str]:
        in_home = (str(path) for pattern in _HOME_BINS for path in Path.home().glob(pattern))
        return [*os.get_exec_path(), *_SYSTEM_BINS, *in_home]

    @cached_property
    def _aliases(self) -> set[str]:
        texts = read_texts(path for pattern in _SHELL_FILES for path in Path.home().glob(pattern))
        return {m[1] or m[2] for text in texts.values() for m in _DEFINED.finditer(text)}

    @cached_property
    def _installed_slash_commands(self) -> set[str]:
        plugins = config_folder() / "plugins"
        folders = [config_folder(), expand("~/.agents"), expand("~/.codex")]
        folders += [expand(project) / ".claude" for project in known_projects()]
        folders += [path for depth in range(1, 5) for path in plugins.glob("*/" * depth)]
        return set().union(*map(_slash_commands, folders))


def _presents(name: str, has_arguments: bool, before: str, after: str) -> bool:
    """Say whether a name is given as a command. Most code spans and `/words` are none."""
    is_used = "-" in name and _RUN.search(before)
    if name[0] == "/":
        is_called = _SLASH_BEFORE.search(before) or _SLASH_AFTER.match(after)
        return bool(is_called or is_used or _ORDERED.search(before))
    if ":" in name or _LIBRARY.search(name):
        return False
    if not has_arguments and (_INSTALLED_BEFORE.search(before) or _INSTALLED_AFTER.match(after)):
        return True
    if _ORDERED.search(before) and (VAULT.search(before + after) or _IT_IS_INSTALLED.search(after)):
        return "_" not in name
    is_called_tool = _CALLED_TOOL_BEFORE.search(before) or _CALLED_TOOL_AFTER.match(after)
    # A plain word after "run" is mostly a project's own tool; a personal script has a hyphen.
    if "-" in name:
        return bool(is_called_tool or _ORDERED.search(before) or (is_used and VAULT.search(after)))
    return bool(_CALLED_TOOL_AFTER.match(after) and _RUN.search(before) and "_" not in name)


def _slash_commands(folder: Path) -> set[str]:
    files = (*folder.glob("commands/**/*.md"), *folder.glob("prompts/*.md"))
    return {path.stem for path in (*files, *folder.glob("skills/*"))}
