"""Which coding agent is running vaultkit, going by the variables that each one sets."""

import os

AGENT_NAMES = {"claude": "Claude Code", "codex": "Codex"}
MARKERS = {
    "claude": ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT"),
    "codex": ("CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_CI"),
}


def current_agent() -> str | None:
    return next((agent for agent, names in MARKERS.items() if any(map(os.getenv, names))), None)


def current_session() -> str | None:
    return os.getenv("CLAUDE_CODE_SESSION_ID") or os.getenv("CODEX_THREAD_ID") or None
