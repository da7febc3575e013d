# MOVED
# ruff: noqa
from vaultkit.core.secrets.detect import added_secrets
from vaultkit.core.secrets.detect import secrets_in

__all__ = ["added_secrets", "secrets_in"]
