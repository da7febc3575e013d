"""Tells a fact about one machine from a fact that holds on all of them."""

import re

from vaultkit.memory.fact import fact_fields
from vaultkit.notes.names import stem_of
from vaultkit.text import decode

SCOPE_KEY = "scope"
THIS_MACHINE, ALL_MACHINES = "this-machine", "all-machines"
_COMPUTER = (
    r"(?:machine|computer|mac|macbook|imac|laptop|notebook pc|pc|workstation|desktop|box|host)"
)
_KIND = r"(?:local|dev|development|particular|work|home|linux|windows|wsl|ubuntu|macos|intel|m\d)"
# "This machine learning model" and "this desktop app" are not about a computer.
_OTHER_MEANING = (
    r"(?! (?:learning|translation|readable|app|application|model|plot|shadow|name)s?\b)"
)
_ABOUT_THIS_MACHINE = re.compile(
    rf"\b(?:this|the current) (?:{_KIND} ){{0,2}}{_COMPUTER}\b{_OTHER_MEANING}"
    r"|^(?:(?:feedback|reference|project|user) )?(?:machine|host) (?:specific|local)\b"
)


def is_about_one_machine(name: str, data: bytes) -> bool:
    """Say whether a fact holds only where it was written.

    Its `scope` decides. Without one, its file name, `name` or `description` must say so.
    """
    fields = fact_fields(decode(data))
    scope = re.sub(r"[\s_]+", "-", fields.get(SCOPE_KEY, "").strip().lower())
    if scope in (THIS_MACHINE, ALL_MACHINES):
        return scope == THIS_MACHINE
    labels = (stem_of(name), fields.get("name", ""), fields.get("description", ""))
    words = (re.sub(r"[\s_-]+", " ", label[:2000].lower()) for label in labels)
    return any(map(_ABOUT_THIS_MACHINE.search, words))
