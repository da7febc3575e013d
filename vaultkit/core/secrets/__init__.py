"""Finds secrets, refuses them in what is written, and masks them in replies."""
