"""Makes other people's text fit to show: secrets are masked, and each line is marked as quoted."""

import datetime
import hashlib
from pathlib import Path

from vaultkit.brief.budget import QUOTE_MARK
from vaultkit.continuity.cached import CachedValues
from vaultkit.gitsync.wording import without_credentials
from vaultkit.text import one_line, shortened

# A secret that starts before a cut is still seen whole.
_MARGIN = 10_000


class Masker:
    """Masks secrets. It remembers clean texts for a day, since the scanner is slow to load."""

    def __init__(self, vault: Path) -> None:
        self._clean = CachedValues("clean", vault, str(datetime.date.today()))

    def whole(self, text: str) -> str:
        text = without_credentials(text)
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
        if not text or self._clean.get(digest):
            return text
        from vaultkit.admission.secrets import mask_secrets

        masked = mask_secrets(text)
        if masked == text:
            self._clean.set(digest, True)
        return masked

    def start(self, text: str, most: int) -> str:
        """Mask the start of a text. Masking comes first, since a cut secret would be missed."""
        if len(text) <= most + _MARGIN:
            return shortened(self.whole(text), most)
        masked = self.whole(text[: most + _MARGIN])
        return masked[: max(0, min(most - 1, len(masked) - _MARGIN))] + "…"

    def line(self, text: str, most: int) -> str:
        """Mask a text, and shorten it to one line."""
        return one_line(self.start(text, most))

    def save(self) -> None:
        self._clean.save()


def quoted(text: str) -> str:
    """Mark each line as a quote, so that no heading or fence in it acts on the brief."""
    return "\n".join(f"{QUOTE_MARK}{line}".rstrip() for line in text.splitlines())


def labelled(label: str, text: str) -> str:
    """Put a quote after a label. A list, or several lines, start on a line of their own."""
    if len(text.splitlines()) > 1 or text.startswith("- "):
        return f"{label}:\n{quoted(text)}"
    return f"{label}: {text}"
