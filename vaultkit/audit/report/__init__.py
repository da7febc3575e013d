"""The report of unlinked sessions: its facts, its picture and its three formats."""
