"""How a command's changes reach the vault or the continuity folder. Start with `Run`."""
