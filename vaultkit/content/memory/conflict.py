"""The versions of a fact in conflict, as a person sees them before choosing."""

import datetime
from collections.abc import Mapping
from difflib import SequenceMatcher

from vaultkit.content.memory.entry_lines import lines_of
from vaultkit.content.memory.layout import conflict_copy
from vaultkit.content.memory.mirror import Mirror
from vaultkit.content.memory.restoring import restorable
from vaultkit.content.memory.survey import SourceSurvey
from vaultkit.core.base.results.memory import Conflict, FactVersion
from vaultkit.core.base.text import decode, readable
from vaultkit.core.git.draft import digest, is_text, writable
from vaultkit.core.secrets.masker import Masker

BOTH, MIRROR = "both", "mirror"
_ID_LENGTH = 12


def version_paths(survey: SourceSurvey, name: str) -> dict[str, str]:
    """Map each machine that has a conflict copy of a fact to that copy's path."""
    return {one: survey.path(conflict_copy(name, one)) for one in survey.conflicts[name]}


def version_texts(survey: SourceSurvey, name: str) -> dict[str, bytes]:
    """Read the fact, unless it was removed, and then each of its conflict copies."""
    draft, paths = survey.draft, (survey.path(name), *version_paths(survey, name).values())
    found = {path: draft.working(path) for path in paths if writable(draft.root, path)}
    return {path: data for path, data in found.items() if data is not None}


def conflict_id(texts: Mapping[str, bytes]) -> str:
    """Name a set of versions. The name changes when one is edited, added or removed."""
    listed = sorted((path, digest(data)) for path, data in texts.items())
    return digest(ascii(listed).encode())[:_ID_LENGTH]


def describe_conflict(mirror: Mirror, survey: SourceSurvey, name: str) -> Conflict:
    """Give each version with its machines and its masked lines, and mark those that differ."""
    fact, texts = survey.path(name), version_texts(survey, name)
    owners = {path: [machine] for machine, path in version_paths(survey, name).items()}
    if fact in texts:
        # A machine that is merely behind holds neither version.
        holders = (m for m, held in survey.claims.items() if held.get(name) == digest(texts[fact]))
        owners[fact] = sorted(one for one in holders if one not in survey.conflicts[name])
    whole = {path: data if is_text(data) else b"" for path, data in texts.items()}
    with Masker(mirror.context.root) as masker:
        shown = {p: lines_of(readable(masker.text(decode(d))).encode()) for p, d in whole.items()}
    # The real lines may differ in a secret alone. They are no use if a mask has joined some.
    real = {path: lines_of(data) for path, data in whole.items()}
    compared = real if all(len(real[path]) == len(shown[path]) for path in texts) else shown
    versions = []
    for path, data in texts.items():
        time = survey.versions.committed_at((fact, path), digest(data))
        others = [lines for other, lines in compared.items() if other != path]
        versions.append(
            FactVersion(
                keep=next(iter(owners[path]), MIRROR),
                path=path,
                machines=tuple(owners[path]),
                committed=datetime.datetime.fromtimestamp(time).astimezone() if time else None,
                is_text=is_text(data),
                lines=tuple(shown[path]),
                differing=_differing(compared[path], others),
            )
        )
    choices = [version.keep for version in versions]
    choices += [BOTH] * (len(texts) > 1) + [MIRROR] * (fact not in texts)
    return Conflict(
        path=fact,
        id=conflict_id(texts),
        machine=survey.machine,
        versions=tuple(versions),
        choices=tuple(choices),
        is_removed=fact not in texts,
        reaches_agent=any(one is survey for one in restorable(mirror, is_automatic=False)),
    )


def _differing(lines: list[str], others: list[list[str]]) -> tuple[int, ...]:
    """Number, from 1, the lines that some other version lacks."""
    found: set[int] = set()
    for other in others:
        for kind, start, end, _, _ in SequenceMatcher(None, lines, other).get_opcodes():
            if kind != "equal":
                found.update(range(start + 1, end + 1))
    return tuple(sorted(found))
