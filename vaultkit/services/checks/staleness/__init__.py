"""Checks the notes that an agent loads against their project's repository. It changes no note."""
