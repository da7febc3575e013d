"""Runs the user's own Claude Code or Codex read-only, for a review or a cold-start test."""
