# MOVED
# ruff: noqa
from vaultkit.content.memory.fact import NewFact, cross_link, without_cross_link

__all__ = ["NewFact", "cross_link", "without_cross_link"]
