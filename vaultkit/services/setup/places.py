"""The files in which Claude Code and Codex keep one user's skills, hooks and MCP servers."""

from pathlib import Path
from typing import NamedTuple

from vaultkit.content.memory.claude.settings import config_folder, state_file
from vaultkit.core.base.machine import codex_folder

CLIENT_NAMES = {"claude": "Claude Code", "codex": "Codex"}


class ClientFiles(NamedTuple):
    skill: Path
    hooks: Path
    servers: Path
    servers_key: str


def client_files(client: str) -> ClientFiles:
    if client == "codex":
        skill = Path.home() / ".agents" / "skills" / "vaultkit" / "SKILL.md"
        folder = codex_folder()
        return ClientFiles(skill, folder / "hooks.json", folder / "config.toml", "mcp_servers")
    folder = config_folder()
    skill = folder / "skills" / "vaultkit" / "SKILL.md"
    return ClientFiles(skill, folder / "settings.json", state_file(), "mcpServers")
