"""The JSON Schema of a client's answer. docs/review.md explains each key."""

from typing import Any

Schema = dict[str, Any]
_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_PROOFS = (
    {"path": _TEXT, "quote": _TEXT},
    {"absent": _TEXT, "in": _TEXT},
    {"count": _NUMBER, "of": _TEXT, "in": _TEXT},
    {"note": _TEXT, "quote": _TEXT},
    *({key: _TEXT} for key in ("exists", "missing", "lists", "merged", "unmerged")),
)


def verdicts_schema(*, strict: bool) -> Schema:
    """OpenAI takes only a `strict` schema, which requires each key and allows no other."""

    def record(needed: Schema, **optional: Schema) -> Schema:
        keys = needed | {key: {"anyOf": [one, {"type": "null"}]} for key, one in optional.items()}
        return {
            "type": "object",
            "properties": keys,
            "required": list(keys if strict else needed),
            "additionalProperties": not strict,
        }

    claim = record(
        {"says": _TEXT, "verdict": {**_TEXT, "enum": ["true", "false", "past"]}},
        correction=_TEXT,
        proof=_list_of({"anyOf": [record(proof) for proof in _PROOFS]}),
    )
    verdict = record({"note": _TEXT, "claims": _list_of(claim)}, line=_NUMBER)
    return record({"verdicts": _list_of(verdict)})


def _list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}
