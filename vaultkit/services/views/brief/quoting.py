"""Makes other people's text fit to show: secrets are masked, and each line is marked as quoted."""

from vaultkit.core.base.text import one_line, shortened
from vaultkit.core.git.wording import without_credentials
from vaultkit.core.secrets import masker
from vaultkit.services.views.brief.budget import QUOTE_MARK

# A secret that starts before a cut is still seen whole.
_MARGIN = 10_000


class Masker(masker.Masker):
    """Masks and shortens texts for a brief, which also leaves out the logins in addresses."""

    def whole(self, text: str) -> str:
        return self.text(without_credentials(text))

    def start(self, text: str, most: int) -> str:
        """Mask the start of a text. Masking comes first, since a cut secret would be missed."""
        if len(text) <= most + _MARGIN:
            return shortened(self.whole(text), most)
        masked = self.whole(text[: most + _MARGIN])
        return masked[: max(0, min(most - 1, len(masked) - _MARGIN))] + "…"

    def line(self, text: str, most: int) -> str:
        """Mask a text, and shorten it to one line."""
        return one_line(self.start(text, most))


def quoted(text: str) -> str:
    """Mark each line as a quote, so that no heading or fence in it acts on the brief."""
    return "\n".join(f"{QUOTE_MARK}{line}".rstrip() for line in text.splitlines())


def labelled(label: str, text: str) -> str:
    """Put a quote after a label. A list, or several lines, start on a line of their own."""
    if len(text.splitlines()) > 1 or text.startswith("- "):
        return f"{label}:\n{quoted(text)}"
    return f"{label}: {text}"
