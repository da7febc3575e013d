"""The ways in: the command line, and what coding agents call."""
