"""The closing line of every command that writes to the vault."""

from typing import TYPE_CHECKING

from vaultkit.core.base.results import WriteResult
from vaultkit.core.base.text import plural, some
from vaultkit.front.cli.output import say

if TYPE_CHECKING:
    from vaultkit.core.base.results.sessions import SyncResult, UpdateResult


def say_written(result: WriteResult) -> None:
    if result.dry_run:
        say(f"Dry run: {'these would change:' if result.changed else 'nothing would change.'}")
        for path in result.changed:
            say(f"  {path}")
    elif result.commit and result.pushed and not result.changed:
        say(f"Pushed {result.commit[:8]}.")
    elif result.commit:
        say(f"Committed {result.commit[:8]}{' and pushed' if result.pushed else ', not pushed'}.")
    elif result.pushed and result.finished:  # unfinished, the warning is what matters
        say("Nothing new to commit; the remote is up to date.")


def say_traffic(result: "UpdateResult | SyncResult") -> None:
    if result.pulled:
        say(f"Pulled {plural(len(result.pulled), 'changed file')}.")
    if result.mirrored and not result.dry_run:
        say(f"Mirrored {plural(len(result.mirrored), 'memory file')}.")
    if result.retracted:
        say(
            f"{'Would archive' if result.dry_run else 'Archived'} what your agent deleted: "
            f"{some(result.retracted)}. `vaultkit restore NOTE` brings one back."
        )
