"""Keeps the secrets that notes already hold out of every reply."""
