"""Finds tokens of a known shape that kingfisher's rules leave out.

Every repeat in these patterns is bounded, which keeps a long line linear.
"""

import re
from collections.abc import Iterator

from vaultkit.core.secrets.values import is_placeholder, is_random

_HEADER = re.compile(
    r"(?:Bearer|bearer|:(?i:(?<=authorization:)|(?<=authorization[\"']:))"
    r" ?[\"']?(?:Basic|[Tt]oken))[ ]{1,3}`?(?P<value>[\w.~+/=-]{12,400})"
)
_PREFIXES = """sk [sr]k_live [sr]k_test gh[pousr] github_pat glpat xox[abeprs] xapp hf npm pypi
    whsec gsk xai pplx dop_v1 shpat sbp lin_api ntn r8 tskey dckr_pat figd GOCSPX"""
# It starts at the separator and looks back, which is far faster than trying each prefix.
_PREFIXED = re.compile(
    r"[-_](?=[A-Za-z0-9_-]{20})(?:"
    + "|".join(rf"(?<=(?<![A-Za-z0-9]){prefix}.)" for prefix in _PREFIXES.split())
    + r")(?P<value>[A-Za-z0-9_-]{20,400})"
)
_SHAPES = {
    # Kingfisher reports the id only beside its secret half.
    "aws-access-key": re.compile(r"A[KS]IA(?P<value>[A-Z0-9]{16})(?![A-Za-z0-9])"),
    # It also wants the closing line, which a cut-off paste lacks.
    "private-key": re.compile(
        r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n|>){1,20}(?P<value>[A-Za-z0-9+/]{40})"
    ),
    "vault-token": re.compile(r"hv[sb]\.(?P<value>[\w-]{24})"),
    "telegram-bot-token": re.compile(r":(?<=\d{8}:)(?P<value>AA[\w-]{33})(?![\w-])"),
    "discord-webhook": re.compile(r"/api/webhooks/\d{17,20}/(?P<value>[\w-]{60})"),
}


def shaped_secrets(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield the offset, kind and value of each token. The value may be only its first part."""
    for kind, shape in _SHAPES.items():
        for match in shape.finditer(text):
            if not is_placeholder(match["value"]):
                yield match.start(), kind, match["value"]
    for kind, pattern in (("api-token", _PREFIXED), ("authorization-header", _HEADER)):
        for match in pattern.finditer(text):
            if is_random(match["value"].rstrip("."), hex_counts=True):
                yield match.start(), kind, match["value"]
