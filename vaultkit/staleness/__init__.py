"""Holds what an agent loads against its project's repository. It changes no note."""
