"""The rules, a module for each family. `checks/finding.py` shows how to declare one."""
