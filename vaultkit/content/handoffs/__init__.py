"""Handoffs, decisions, slow drives and repository archives."""
