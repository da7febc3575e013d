"""The checks: `run` is the way in, and `rules/` declares each finding."""
