"""The labelled rows that `init` and `status` print."""

from typing import TYPE_CHECKING

from vaultkit.core.base.files import home_relative
from vaultkit.core.base.text import plural
from vaultkit.front.cli.output import say

if TYPE_CHECKING:
    from vaultkit.core.base.results.memory import Unmirrored


_LISTED = 5


def say_row(label: str, text: str) -> None:
    say(f"  {label.replace('_', '-'):<12} {text}")


def say_unmirrored(found: "tuple[Unmirrored, ...]") -> None:
    if found:
        say("Agent memory that is not mirrored (mirroring publishes it to the vault's remote):")
    for memory in sorted(found, key=lambda memory: -memory.files)[:_LISTED]:
        how = f"`{memory.command}`" if memory.command else "its project is not on this machine"
        name = memory.project or home_relative(memory.folder)
        say(f"  {name}, {plural(memory.files, 'file')}: {how}")
    if len(found) > _LISTED:
        say(f"  and {len(found) - _LISTED} more (--json lists them): `vaultkit init --all-memory`")
