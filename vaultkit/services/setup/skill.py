# MOVED
# ruff: noqa
from vaultkit.services.setup.installed import is_unedited
from vaultkit.services.setup.installed import named_in_skill
from vaultkit.services.setup.installed import sealed
from vaultkit.services.setup.installed import skill_text

__all__ = ["is_unedited", "named_in_skill", "sealed", "skill_text"]
