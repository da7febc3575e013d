"""Points the vault's lists at the files that a merge has renamed or moved."""

import re
from urllib.parse import quote

from vaultkit.config import Settings
from vaultkit.gitsync.draft import Draft
from vaultkit.gitsync.rules import Clash, Settled
from vaultkit.memory.archive import log_path
from vaultkit.notes.names import stem_of
from vaultkit.text import decode, encode, split_lines

_END_OF_TARGET = r"(?=\.md|\\?\||\]\]|#|\))"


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
    stems = {stem_of(old): stem_of(new) for old, new in renamed.items() if old not in archived}
    if path not in settings.indexes or not stems:
        return ours
    old_lines = {line.rstrip("\r\n") for line in split_lines(decode(base))}
    lines = [
        line if line.rstrip("\r\n") in old_lines else _retargeted(line, stems)
        for line in split_lines(decode(ours))
    ]
    return encode("".join(lines), like=ours)


def follow_moves(draft: Draft, settings: Settings, settled: Settled) -> None:
    """Correct the folder in each index link to a new file that followed its folder."""
    targets = {
        old.removesuffix(".md"): settled.place_of(old).removesuffix(".md") for old in settled.moved
    }
    if not targets:
        return
    for path in settings.indexes:
        if (data := draft.read(path)) is not None:
            corrected = encode(_retargeted(decode(data), targets), like=data)
            if corrected != data:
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


def _retargeted(text: str, targets: dict[str, str]) -> str:
    """Replace link targets, also where a Markdown link has them percent-encoded."""
    forms = {}
    for old, new in targets.items():
        forms[quote(old, errors="replace")] = quote(new, errors="replace")
        forms[old.replace(" ", "%20")] = new.replace(" ", "%20")
        forms[old] = new
    any_target = "|".join(map(re.escape, forms))

    def new_target(match: re.Match[str]) -> str:
        # A bare Markdown link ends at a space, which the old target may not have had.
        is_bare = text.endswith(("](", "](./", "../"), 0, match.start())
        return forms[match[1]].replace(" ", "%20") if is_bare else forms[match[1]]

    return re.sub(rf"(?<![\w-])({any_target}){_END_OF_TARGET}", new_target, text)
