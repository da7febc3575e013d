"""`team/` in a memory folder, which Claude Code itself shares between colleagues.

It is not this user's to publish, and a write to it would reach them all. vaultkit leaves it alone.
"""


def is_team_memory(name: str) -> bool:
    """Say whether a path in a memory folder is `team` or lies in it."""
    # On a Mac, `Team/` is the same folder.
    return name.partition("/")[0].lower() == "team"
