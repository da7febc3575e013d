"""Reads a question, and ranks the notes in a full-text index."""
