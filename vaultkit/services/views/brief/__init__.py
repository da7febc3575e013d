"""Chooses a brief's sources, compares them with git, and fits them to a budget."""
