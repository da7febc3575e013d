"""How Claude Code and Codex are wired to vaultkit: what set-up writes, and the audit reads."""
