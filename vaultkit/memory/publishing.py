"""What a source may publish, and what to say when it may not. `sync` and `check` share it."""

from vaultkit.admission.secrets import Secret, find_secrets, is_allowed
from vaultkit.errors import VaultkitError
from vaultkit.memory.entry_lines import without_entries
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.index_merge import merge_index
from vaultkit.memory.survey import SourceSurvey
from vaultkit.text import encode, plural


def secret_in(survey: SourceSurvey, name: str, data: bytes) -> Secret | None:
    if is_allowed(survey.path(name), survey.settings.allow_secrets):
        return None
    return next(iter(find_secrets(data)), None)


def secret_name_message(survey: SourceSurvey, name: str) -> str | None:
    """Such a name must not be repeated, in a message or in the record."""
    secret = secret_in(survey, name, name.encode(errors="replace"))
    if secret is None:
        return None
    return (
        f"A file in {survey.source.folder} has a secret ({secret.kind}) in its name, so it is not "
        "mirrored. Rename it."
    )


def merged_index(survey: SourceSurvey, copy: bytes | None, drops_pruned: bool = True) -> bytes:
    """The mirror's MEMORY.md with the source's changes in it."""
    own, source = survey.own, survey.source.files[INDEX_NAME]
    # The index that an agent starts after a wipe deletes nothing.
    base = None if own.index is None or survey.is_newly_wiped else encode(own.index, like=source)
    mirrored = survey.committed.keys() | survey.on_disk.keys()
    merged = source if copy is None else merge_index(base, copy, source, mirrored, survey.pruned)
    if merged is None:
        raise VaultkitError(
            "not-text",
            f"{survey.source.folder / INDEX_NAME} or its copy is not text that can be merged.",
            "Save both as UTF-8.",
        )
    return without_entries(merged, survey.pruned.keys() - mirrored) if drops_pruned else merged


def wipe_message(survey: SourceSurvey) -> tuple[str, str]:
    return (
        f"The agent memory in {survey.source.folder} looks wiped: "
        f"{plural(len(survey.lost), 'mirrored fact')} went at once. The mirror keeps them.",
        "Run `vaultkit restore`.",
    )
