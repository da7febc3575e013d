"""Finds secrets as people write them: a label that means "secret", and a value that looks it.

The looser the layout ties a value to its label, the more the value must look like a secret.
"""

from collections.abc import Iterator
from itertools import chain

from vaultkit.admission.candidates import Tie
from vaultkit.admission.labels import Sense, labels_in
from vaultkit.admission.layouts import beside
from vaultkit.admission.tables import in_columns
from vaultkit.admission.values import Look, looks_of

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
    in_lines = ((label, found) for label in labels for found in beside(text, label))
    for label, found in chain(in_lines, in_columns(text, labels)):
        loosest = _LOOSEST[label.sense]
        if any(look in loosest and found.tie >= loosest[look] for look in looks_of(found.value)):
            is_password = label.sense in (Sense.PASSWORD, Sense.MAYBE_PASSWORD)
            yield found.offset, "password" if is_password else "named-secret", found.value
