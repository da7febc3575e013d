"""Has the user's own Claude Code or Codex review passages, with no person present."""
