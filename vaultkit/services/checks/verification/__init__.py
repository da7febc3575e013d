"""Verified memory: passages, the verdicts on them, and the receipts that are replayed."""
