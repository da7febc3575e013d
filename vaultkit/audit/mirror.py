"""Kept until its last importer has moved."""

from pathlib import Path

from vaultkit.audit.runner import run
from vaultkit.audit.scope import Scope
from vaultkit.context import Context
from vaultkit.results.audit import CheckResult


def find_for_project(context: Context, root: Path) -> CheckResult:
    return run(Scope.of_project(context, root), {"memory-behind"}, keep_dismissed=True)
