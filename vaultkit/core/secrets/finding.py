# MOVED
# ruff: noqa
from vaultkit.core.secrets.detect import ALLOW_MARKER
from vaultkit.core.secrets.detect import MASK
from vaultkit.core.secrets.detect import Secret
from vaultkit.core.secrets.detect import find_secrets
from vaultkit.core.secrets.detect import is_allowed
from vaultkit.core.secrets.detect import mask_secrets
from vaultkit.core.secrets.detect import refuse_secrets
from vaultkit.core.secrets.scanner import start_loading as warm_up

__all__ = [
    "ALLOW_MARKER",
    "MASK",
    "Secret",
    "find_secrets",
    "is_allowed",
    "mask_secrets",
    "refuse_secrets",
    "warm_up",
]
