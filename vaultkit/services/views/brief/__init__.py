"""Chooses a brief's sources, holds them against git, and fits them to a budget."""
