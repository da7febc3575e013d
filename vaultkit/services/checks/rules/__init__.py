"""The rules. Each module here is found by itself: `audit/finding.py` shows how to write one."""
