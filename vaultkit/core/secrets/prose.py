"""Finds secrets as people write them: a label that means "secret", and a value that looks it.

The looser the layout ties a value to its label, the more the value must look like a secret.
"""

from collections.abc import Iterator
from itertools import chain

from vaultkit.core.secrets.labels import Sense, labels_in
from vaultkit.core.secrets.layouts import FoundValue, Tie, after_user, beside, in_columns, in_list
from vaultkit.core.secrets.values import Look, looks_of, without_extension

# For each kind of label, the loosest tie at which a value of each look counts.
_LOOSEST = {
    Sense.PASSWORD: {
        Look.STRONG: Tie.NEARBY,
        Look.RANDOM: Tie.LATER,
        Look.LIKELY: Tie.NEXT,
        Look.MIXED: Tie.STATED,
        Look.WORD: Tie.LITERAL,
    },
    Sense.MAYBE_PASSWORD: {Look.STRONG: Tie.NEXT, Look.RANDOM: Tie.STATED, Look.LIKELY: Tie.STATED},
    # Hashes and UUIDs are everywhere, so they count only under a name that says "credential".
    Sense.CREDENTIAL: {Look.RANDOM: Tie.LATER, Look.HEX: Tie.STATED, Look.STRONG: Tie.STATED},
    Sense.MAYBE_CREDENTIAL: {Look.RANDOM: Tie.STATED},
}


def prose_secrets(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield the offset, kind and value of each secret that has a label. Lines end with LF."""
    labels = list(labels_in(text))
    for label in labels:
        paired = [each for each in after_user(text, label) if _counts(Sense.MAYBE_PASSWORD, each)]
        yield from ((found.offset, "password", found.value) for found in paired)
        for found in chain(beside(text, label), in_list(text, label)):
            # Read as one word, "ada:X" would be masked with its user.
            if not any(found.offset < each.offset and _end(found) == _end(each) for each in paired):
                yield from _judged(label.sense, found)
    for label, found in in_columns(text, labels):
        yield from _judged(label.sense, found)


def _judged(sense: Sense, found: FoundValue) -> Iterator[tuple[int, str, str]]:
    is_password = sense in (Sense.PASSWORD, Sense.MAYBE_PASSWORD)
    if is_password:  # a "key" is often a stored file's generated name
        found = found._replace(value=without_extension(found.value))
    if _counts(sense, found):
        yield found.offset, "password" if is_password else "named-secret", found.value


def _counts(sense: Sense, found: FoundValue) -> bool:
    loosest = _LOOSEST[sense]
    return any(look in loosest and found.tie >= loosest[look] for look in looks_of(found.value))


def _end(found: FoundValue) -> int:
    return found.offset + len(found.value)
