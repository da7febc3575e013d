"""Tells whether a word is a secret's value, or only a name, a place or a placeholder for one."""

import re

_PLACEHOLDER = re.compile(
    r"""(?ix) ^(?:\$[{(]?[a-z_]+[a-z_0-9]*(?:[})].*|:.*)?$ | [<{\[(%]) | \$\{ | \{\{
    | \.\.\. | … | \*{3} | x{5} | 0{8} | •{3} | 12345678 | abcdefgh
    | example | placeholder | redacted | change[-_]?(?:me|this) | dummy
    | (?<![a-z0-9])(?:your|my|fake|sample|some|insert|replace)[-_] | [-_]here$"""
)
_PLACE = re.compile(
    r"""(?ix) ^(?:~|\.{1,2})?/(?-i:[A-Z]?[a-z_.-]+)/ | ^~/ | ^\.env | ^[a-z]:\\ | ^[a-z][a-z0-9+]{1,15}://
    | \.(?:md|txt|json|ya?ml|toml|env|pem|key|gpg|kdbx|py|[jt]sx?|sh|png|jpe?g|gif|pdf)$"""
)
_HEX = re.compile(r"(?:0x)?[0-9a-f-]+|[0-9A-F-]+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_CODE = re.compile(r"(?i)^[a-z_][\w.]*[(\[]|^[a-z_]+(?:\.[a-z_]+\d?)+!?$")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
# What a sentence says about a password, and the defaults of local test services.
_ABOUT_PASSWORDS = re.compile(
    r"""(?ix) ^(?:1password|base-?64|sha-?\d|md5|argon2|pbkdf2|aes-?\d|utf-?\d|oauth2|auth0|k8s
                 |\d+[-+]?(?:char|digit|byte|bit))
    | ^(?:true|false|null|none|empty|unset|blank|required|optional|hidden|string|text|secret|test
         |pass(?:word|wd|phrase)?|postgres|mysql|root|admin|guest|user|keychain|bitwarden)$
    | password$"""
)


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value))


def is_sample(kind: str, value: str) -> bool:
    """Say whether a scanner's hit only shows what a secret looks like."""
    if login := re.search(r"://[^/:@]*:([^/@]+)@", value):
        return not is_password(login[1], is_literal=True)
    if kind == "generic-credential-uri":
        return not is_password(value, is_literal=True)
    if kind.startswith("curl-"):
        return is_placeholder(value.rpartition(":")[2]) or bool(_VARIABLE.fullmatch(value))
    return bool(re.search("EXAMPLE|[xX]{8}", value))


def is_random(value: str, *, hex_counts: bool) -> bool:
    """Say whether `value` looks generated. Plain hexadecimal does so only with `hex_counts`."""
    if (
        len(value) < 16
        or len(set(value)) < 8
        or not re.fullmatch(r"[\w.~+/=:%|-]+", value, re.ASCII)
    ):
        return False
    if is_placeholder(value) or _PLACE.search(value):
        return False
    if _HEX.fullmatch(value):
        return hex_counts and len(value) >= 20 and not value.replace("-", "").isdigit()
    if any(_is_jumble(run) for run in re.findall(r"[A-Za-z0-9]{12,}", value)):
        return True
    return _is_jumble(value) and not (value.islower() or value.isupper())


def _is_jumble(run: str) -> bool:
    """Generated text breaks into short pieces where case or digits change, and names do not."""
    pieces = _WORD.findall(run)
    in_words = sum(
        len(piece) for piece in pieces if len(piece) > 3 and re.search("[aeiouy]", piece)
    )
    return len(pieces) >= max(4, len(run) / 4) and in_words < len(run) * 0.6


def is_password(value: str, *, is_literal: bool) -> bool:
    """Say whether `value`, which follows the word "password", is one.

    With `is_literal` it stands in quotes or in an assignment, so even a plain word counts.
    """
    if len(value) < 6 or is_placeholder(value) or _VARIABLE.fullmatch(value):
        return False
    if _PLACE.search(value) or _CODE.search(value) or _ABOUT_PASSWORDS.search(value):
        return False
    if not re.search("[A-Za-z]", value):
        return value.isdigit()
    is_mixed = re.search(r"\d|[!@#$%^&*+?].", value)
    is_phrase = re.fullmatch(r"[a-z]{3,}(?:-[a-z]{3,}){3,}", value)
    return bool(is_mixed or is_phrase or (is_literal and re.fullmatch(r"[\w-]+", value)))
