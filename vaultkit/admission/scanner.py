"""Kingfisher's rules for vendors' tokens, loaded once a process. Nothing here validates a token."""

import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from vaultkit.errors import VaultkitError
from vaultkit.machine import cache_folder

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# Many rules want a space or a quote after the token, which prose and Markdown do not give.
_PUNCTUATION = re.compile(r"""\*|[^ -~\n]|(?<=[\w=+/-]{12})(?:[.:]+(?!\w)|[,!?()\[\]<>{}|&#~])""")
_loading = threading.Lock()


def start_loading() -> None:
    def load() -> None:
        with suppress(VaultkitError):  # the first scan tries again, and reports it
            _scanner()

    threading.Thread(target=load, daemon=True).start()


def vendor_tokens(text: str) -> Iterator[tuple[int, str, str]]:
    """The line, kind and value of each hit."""
    spaced = _PUNCTUATION.sub(lambda match: " " * len(match[0]), text)
    for view in dict.fromkeys((text, spaced)):
        for hit in _scanner().scan(view.encode(errors="replace")):
            if hit.visible:
                yield hit.location["line"], _kind(hit.rule_id), hit.secret


def _kind(rule_id: str) -> str:
    return re.sub(r"^(?:betterleaks\.|veles\.secrets/)|\.\d+$", "", rule_id)


def _scanner() -> "Scanner":
    with _loading:
        return _load()


@cache
def _load() -> "Scanner":
    try:
        from kingfisher_sdk import Rules, Scanner

        return Scanner(Rules(cache_dir=cache_folder() / "secret-rules"))
    except Exception as error:
        raise VaultkitError(
            "no-scanner",
            f"The secret scanner did not load ({error}), so nothing was checked or written.",
            "Reinstall vaultkit; it needs the kingfisher-secret-scanner package.",
        ) from error
