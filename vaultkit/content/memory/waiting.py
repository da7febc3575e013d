# MOVED
# ruff: noqa
from vaultkit.content.memory.status import consent_notices, project_notices, waiting_projects

__all__ = ["consent_notices", "project_notices", "waiting_projects"]
