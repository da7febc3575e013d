"""Finds secrets as people write them in notes, by the words that stand before them.

Every repeat in these patterns is bounded, which keeps a long line linear.
"""

import re
from collections.abc import Iterator

from vaultkit.admission.values import is_password, is_placeholder, is_random

_OPEN = r"""[*_]{0,2}(?P<quote>\\?["'`“‘]{0,2})"""
_VALUE = r"""(?P<value>[^\s"'`“”‘’\u3000-\u9fff\uff00-\uffef]{4,100})"""
_NOUN = r"(?P<noun>pass(?:word|wd|phrase)|pass\b|pwd|secret|token|key|credentials?)"
_NAMED = re.compile(
    rf"""(?ix) {_NOUN} (?:_(?:base|prod|production|live|dev|test|staging|\d))?
    (?: \\?["'`*\]]{{0,3}} [ \t]{{0,8}} (?P<sign>:=|=>|[=:：]) \*{{0,2}} [ \t]{{0,8}}
      | [`*]{{0,2}} (?P<verb> (?:[ ](?:for|of|on|to)(?:[ ][^\s]{{1,40}}){{1,4}}?)?
          [ ](?:is|was|(?:set|changed|reset)[ ]to)(?:[ ](?:now|still))?:? ) [ ]
      | [ ] )
    (?={_OPEN} {_VALUE})"""
)
_HEADER = re.compile(
    r"(?:[Bb]earer|(?i:authorization)[\"']?: ?[\"']?(?:Basic|[Tt]oken))[ ]{1,3}`?"
    r"(?P<value>[\w.~+/=-]{12,400})"
)
_PREFIXED = re.compile(
    r"(?<![A-Za-z0-9])(?:sk|[sr]k_(?:live|test)|gh[pousr]|github_pat|glpat|xox[abeprs]|xapp|hf|npm"
    r"|pypi|whsec|gsk|xai|pplx|dop_v1|shpat|sbp|lin_api|ntn|r8|tskey|dckr_pat|figd|GOCSPX)"
    r"[-_](?P<value>[A-Za-z0-9_-]{20,400})"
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
_CLOSING_MARKS = ".,;:)]}*_|"
# The word before the noun, such as "API" in "API key".
_QUALIFIER = re.compile(r"[A-Za-z0-9_.-]{0,40} ?\Z")
_NOT_SECRET = re.compile(
    r"(?i)(?:pub(?:lic|lishable)?|cache|idempotency|primary|foreign|sort|partition|cite|citation"
    r"|host|site|gpg|pgp|ssh|object|s3|storage|row|item|dedupe?|lock|page|next|continuation|by)"
    r"[ _.-]?\Z"
)
_CREDENTIAL = re.compile(
    r"(?i)(?:api|access|secret|private|auth|license|master|encryption|signing|admin|app|client"
    r"|bot|refresh|webhook|service)[ _.-]?\Z"
)


def prose_secrets(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield the offset, kind and value of each secret. The value may be only its first part."""
    for kind, shape in _SHAPES.items():
        for match in shape.finditer(text):
            if not is_placeholder(match["value"]):
                yield match.start(), kind, match["value"]
    for kind, pattern in (("api-token", _PREFIXED), ("authorization-header", _HEADER)):
        for match in pattern.finditer(text):
            if is_random(match["value"].rstrip("."), hex_counts=True):
                yield match.start(), kind, match["value"]
    for match in _NAMED.finditer(text):
        if named := _named_kind(match):
            yield match.start(), named, match["value"].rstrip(_CLOSING_MARKS)


def _named_kind(match: re.Match[str]) -> str | None:
    """Return the kind of secret that follows a word such as "password", or None if it is none."""
    noun = match["noun"].lower()
    before = match.string[max(0, match.start() - 41) : match.start()]
    found = _QUALIFIER.search(before)
    qualifier = found[0] if found else ""
    if _NOT_SECRET.search(qualifier):
        return None
    value = match["value"] if match["quote"] else match["value"].rstrip(_CLOSING_MARKS)
    is_variable = match["noun"].isupper() and qualifier.endswith("_")
    is_flag = qualifier.startswith("--") and not qualifier.endswith(" ")
    is_stated = bool(match["sign"] or match["verb"] or is_flag)
    if noun.startswith(("pass", "pwd")):
        if noun in ("pass", "pwd") and not qualifier.endswith("_"):
            return None
        is_literal = bool(match["quote"]) or (match["sign"] == "=" and match["noun"].isupper())
        if is_stated and is_password(value, is_literal=is_literal):
            return "password"
    # Hashes and UUIDs are everywhere, so they count only under a name that says "credential".
    is_credential = is_variable or noun == "secret" or bool(_CREDENTIAL.search(qualifier))
    token = re.split(r"[&,;<)\]]", value)[0]
    if (is_stated or is_credential) and is_random(token, hex_counts=is_credential and is_stated):
        return "named-secret"
    return None
