"""The weekly review: its facts, its picture and its three formats."""
