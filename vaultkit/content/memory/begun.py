# MOVED
# ruff: noqa
from vaultkit.content.memory.journal import (
    JournalEntry as Begun,
    journal_files as begun_notes,
    journaled as noted,
    read_journal_entry as read_begun,
    taken_over,
    unfinished_commands,
)

__all__ = ["Begun", "begun_notes", "noted", "read_begun", "taken_over", "unfinished_commands"]
