"""Set-up: a vault's layout, and vaultkit's place in Claude Code, Codex and Obsidian."""
