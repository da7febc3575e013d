"""The forms of a client's answers, as JSON Schema. docs/review.md explains a verdict's keys."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

Schema = dict[str, Any]
_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_PROOFS = (
    {"path": _TEXT, "quote": _TEXT},
    {"absent": _TEXT, "in": _TEXT},
    {"count": _NUMBER, "of": _TEXT, "in": _TEXT},
    {"note": _TEXT, "quote": _TEXT},
    *({key: _TEXT} for key in ("exists", "missing", "lists", "merged", "unmerged")),
)


class Form(NamedTuple):
    """An answer is an object with one list, under `key`."""

    key: str
    item: Callable[[bool], Schema]

    def schema(self, *, strict: bool) -> Schema:
        """OpenAI takes only a `strict` schema, which requires each key and allows no other."""
        return _record({self.key: _list_of(self.item(strict))}, strict)


def _record(needed: Schema, strict: bool, **optional: Schema) -> Schema:
    keys = needed | {key: {"anyOf": [one, {"type": "null"}]} for key, one in optional.items()}
    return {
        "type": "object",
        "properties": keys,
        "required": list(keys if strict else needed),
        "additionalProperties": not strict,
    }


def _list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _verdict(strict: bool) -> Schema:
    claim = _record(
        {"says": _TEXT, "verdict": {**_TEXT, "enum": ["true", "false", "past"]}},
        strict,
        correction=_TEXT,
        proof=_list_of({"anyOf": [_record(proof, strict) for proof in _PROOFS]}),
    )
    return _record({"note": _TEXT, "claims": _list_of(claim)}, strict, line=_NUMBER)


VERDICTS = Form("verdicts", _verdict)
DEAD_ENDS = Form("dead_ends", partial(_record, {"note": _NUMBER, "quote": _TEXT}))
PLAN = Form("plan", partial(_record, {"kind": {**_TEXT, "enum": ["next", "avoid"]}, "text": _TEXT}))
MATCHES = Form(
    "matches", partial(_record, {"record": _NUMBER, "knew": {"type": "boolean"}, "quote": _TEXT})
)
