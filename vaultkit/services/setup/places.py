# MOVED
# ruff: noqa
from vaultkit.core.base.caller import AGENT_NAMES as CLIENT_NAMES
from vaultkit.services.setup.installed import client_files

__all__ = ["CLIENT_NAMES", "client_files"]
