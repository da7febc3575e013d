# MOVED
# ruff: noqa
from vaultkit.services.saving.continuity import deliver_parked
from vaultkit.services.saving.continuity import find_parked
from vaultkit.services.saving.continuity import park
from vaultkit.services.saving.continuity import parked_handoffs
from vaultkit.services.saving.continuity import takes_parked

__all__ = ["deliver_parked", "find_parked", "park", "parked_handoffs", "takes_parked"]
