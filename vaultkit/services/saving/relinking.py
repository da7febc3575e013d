"""Points the vault's lists at the files that a merge has renamed or moved."""

from urllib.parse import quote

from vaultkit.content.memory.archive import log_path
from vaultkit.content.memory.entry_lines import lines_of
from vaultkit.core.base.config import Settings
from vaultkit.core.base.text import decode, encode
from vaultkit.core.git.draft import Draft
from vaultkit.core.git.rules import Clash, Settled
from vaultkit.core.index.relinking import Rename, relink
from vaultkit.core.notes.links import Link
from vaultkit.core.notes.names import stem_of


def with_new_names(
    settings: Settings, path: str, base: bytes, ours: bytes, renamed: dict[str, str]
) -> bytes:
    """Point the lines that this machine added to a list at its renamed files."""
    # Only the log points at archived files. A live note may have the same name as one.
    archived = {old: new for old, new in renamed.items() if old.startswith(f"{settings.archive}/")}
    if path == log_path(settings):
        text = decode(ours)
        for old, new in archived.items():
            text = text.replace(f"→ `{old}`", f"→ `{new}`")
        return encode(text, like=ours)
    by_stem = {
        stem_of(old): Rename(old, new) for old, new in renamed.items() if old not in archived
    }
    if path not in settings.indexes or not by_stem:
        return ours
    old_lines, lines = set(lines_of(base)), lines_of(ours)

    def rename_of(link: Link) -> Rename | None:
        return None if lines[link.line - 1] in old_lines else by_stem.get(stem_of(link.target))

    return relink(ours, path, rename_of)


def follow_moves(draft: Draft, settings: Settings, settled: Settled) -> None:
    """Correct the folder in each index link to a new file that followed its folder."""

    def rename_of(link: Link) -> Rename | None:
        target = f"/{link.target.removesuffix('.md')}"
        moved = (old for old in settled.moved if target.endswith(f"/{old.removesuffix('.md')}"))
        return next((Rename(old, settled.place_of(old)) for old in moved), None)

    for path in settings.indexes if settled.moved else ():
        data = draft.read(path)
        if data is not None and (corrected := relink(data, path, rename_of)) != data:
            draft.write(path, corrected)


def settle_former_index(clash: Clash, draft: Draft, settled: Settled) -> None:
    """Settle an index that one machine has given up and deleted, while the other added to it.

    The new sessions are linked from the new index, so the file stays only for any other new text.
    """
    edited = clash.ours or clash.theirs or b""
    stems = [stem_of(path) for path in settled.written_in_old_layout]
    stems += [quote(stem, errors="replace") for stem in stems]
    old_lines = set(decode(clash.base or b"").splitlines())
    added = (line for line in decode(edited).splitlines() if line.strip() and line not in old_lines)
    if all(any(stem in line for stem in stems) for line in added):
        draft.write(clash.path, None)
        return
    draft.write(clash.path, edited)
    settled.warnings.append(
        f"{clash.path} is no longer the index, and one machine deleted it. It was kept, because "
        f"the other had edited it. Move what you need to {settled.layout['index']}, then delete it."
    )
