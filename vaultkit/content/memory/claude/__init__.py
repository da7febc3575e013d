"""The only code that knows where Claude Code keeps its settings and its memory."""
