"""What gitsync needs to know about a vault: how a change is applied, and how two are merged."""

import re
from urllib.parse import quote

from vaultkit.admission.secrets import refuse_secrets
from vaultkit.config import CONFIG_NAME
from vaultkit.context import Context
from vaultkit.gitsync.change import Add, Change, Edit, Receipt
from vaultkit.gitsync.draft import Draft, digest
from vaultkit.gitsync.rules import Clash, Settled
from vaultkit.memory.archive import log_path
from vaultkit.memory.settling import (
    is_memory_index,
    is_mirror_file,
    list_survivors,
    settle_mirror_file,
)
from vaultkit.notes.merge import OnClash, merge_lines
from vaultkit.notes.names import date_in, numbered, stem_of
from vaultkit.sessions.entry import Session
from vaultkit.sessions.linking import link_sessions
from vaultkit.sessions.note import is_repeat, stamps_differ, title_of
from vaultkit.text import decode, encode, split_lines
from vaultkit.tomlfile import merge_toml


class VaultRules:
    def __init__(self, context: Context) -> None:
        self.settings, self.machine = context.settings, context.machine.name

    def apply(self, change: Change, draft: Draft) -> Receipt:
        receipt = Receipt()
        for edit in change.edits:
            self._edit(edit, draft, receipt)
        sessions = [Session(e.path, e.title, date_in(e.date)) for e in change.entries]
        for add in change.adds:
            path = receipt.names[add.path] = self._add(add, draft, receipt)
            if add.title:
                sessions.append(Session(path, add.title, date_in(stem_of(path))))
        receipt.warnings += link_sessions(draft, self.settings, sessions)
        return receipt

    def admit(self, path: str, data: bytes) -> None:
        refuse_secrets({path: data}, self.settings.allow_secrets)

    def is_shared(self, path: str) -> bool:
        lists = (*self.settings.indexes, log_path(self.settings), CONFIG_NAME)
        return path in lists or is_memory_index(self.settings, path)

    def merge(
        self, path: str, base: bytes, ours: bytes, theirs: bytes, on_clash: OnClash = "refuse"
    ) -> bytes | None:
        if path == CONFIG_NAME:
            return merge_toml(base, ours, theirs, merge_lines(base, ours, theirs))
        keeps_both = is_memory_index(self.settings, path) or path == log_path(self.settings)
        return merge_lines(base, ours, theirs, "keep-both" if keeps_both else on_clash)

    def settle(self, clashes: list[Clash], draft: Draft) -> Settled:
        settled = Settled()
        for clash in clashes:
            if not self.is_shared(clash.path) and self._settle_file(clash, draft, settled):
                settled.paths.add(clash.path)
        # A prune removes an index line, which must not stop a sync if it was edited meanwhile.
        was_pruned = draft.read(log_path(self.settings)) is not None
        for clash in (clash for clash in clashes if self.is_shared(clash.path)):
            base, ours, theirs = clash.base or b"", clash.ours, clash.theirs
            merged = ours or theirs if is_memory_index(self.settings, clash.path) else None
            if ours is not None and theirs is not None:
                ours = self._following_renames(clash.path, base, ours, settled.renamed)
                merged = self.merge(
                    clash.path, base, ours, theirs, "keep-edit" if was_pruned else "refuse"
                )
            if merged is not None:
                draft.write(clash.path, merged)
                settled.paths.add(clash.path)
        list_survivors(clashes, draft, self.settings)
        moved = filter(self.settings.is_session, settled.renamed.values())
        titles = {path: title_of(decode(draft.read(path) or b""), stem_of(path)) for path in moved}
        sessions = [Session(path, title, date_in(stem_of(path))) for path, title in titles.items()]
        settled.warnings += link_sessions(draft, self.settings, sessions)
        return settled

    def _add(self, add: Add, draft: Draft, receipt: Receipt) -> str:
        for path in numbered(add.path):
            committed, working = draft.read(path), draft.working(path)
            if committed is not None and _is_same(add, committed):
                if add.title and (keys := stamps_differ(committed, add.data)):
                    receipt.warnings.append(
                        f"{path} already holds this title and body, and keeps its own "
                        f"{' and '.join(keys)}. Edit the note to change that."
                    )
                draft.write(path, committed)
                return path
            coming = draft.incoming.read(path) if draft.incoming else None
            if coming is not None and not _is_same(add, coming) and working is None:
                continue
            if committed is None and working is not None and _is_same(add, working):
                draft.write(path, working)
                return path
            if draft.is_free(path):
                draft.write(path, add.data)
                return path
        raise AssertionError("numbered names never run out")

    def _edit(self, edit: Edit, draft: Draft, receipt: Receipt) -> None:
        current, new = draft.read(edit.path), edit.after
        if not (current is None or _alike(current, edit.before) or _alike(current, new)):
            # Two versions of the person's own file follow each other: a merge would keep both.
            working = draft.working(edit.path)
            if edit.included and _alike(current, working):
                receipt.warnings.append(f"A later version of {edit.path} is committed already.")
                return
            if not (edit.included and working == new):
                may_merge = new is not None and (self.is_shared(edit.path) or not edit.included)
                base = edit.before or b""
                new = self.merge(edit.path, base, current, new or b"") if may_merge else None
                if new is None:
                    said = f"{edit.path} was not committed: a later commit changed it."
                    receipt.warnings.append(said)
                    receipt.is_whole = False
                    return
        taken = edit.after if edit.included else None
        if current is None:  # untracked, or shown in the vault while it was queued
            taken = taken or edit.before or edit.after
        draft.write(edit.path, new, replaces=taken)
        if edit.included:
            draft.executable[edit.path] = edit.executable

    def _settle_file(self, clash: Clash, draft: Draft, settled: Settled) -> bool:
        path, ours, theirs = clash.path, clash.ours, clash.theirs
        settings = self.settings
        if is_mirror_file(settings, path):
            settled.warnings += settle_mirror_file(clash, draft, settings, self.machine)
        elif clash.base is not None or ours is None or theirs is None:
            return False
        elif _is_same(Add(path, ours, title="any" * settings.is_session(path)), theirs):
            draft.write(path, theirs)
        elif path.startswith(
            (f"{settings.sessions}/", f"{settings.archive}/", f"{settings.continuity}/")
        ):
            # The pushed note keeps the name, since other machines may already link to it.
            place = settled.renamed[path] = next(filter(draft.is_free, numbered(path)))
            draft.write(path, theirs)
            draft.write(place, ours)
            settled.warnings.append(
                f"Another machine also wrote {path}; this one's is now {place}."
            )
        else:
            return False
        return True

    def _following_renames(
        self, path: str, base: bytes, ours: bytes, renamed: dict[str, str]
    ) -> bytes:
        """Only the log points at archived files. A live note may have the same name as one."""
        archived = {k: v for k, v in renamed.items() if k.startswith(f"{self.settings.archive}/")}
        if path == log_path(self.settings):
            text = decode(ours)
            for old, new in archived.items():
                text = text.replace(f"→ `{old}`", f"→ `{new}`")
            return encode(text, like=ours)
        if path not in self.settings.indexes:
            return ours
        return _with_new_names(base, ours, {k: renamed[k] for k in renamed.keys() - archived})


def _alike(data: bytes, other: bytes | None) -> bool:
    return other is not None and digest(data) == digest(other)


def _is_same(add: Add, existing: bytes) -> bool:
    if _alike(add.data, existing):
        return True
    return bool(add.title) and is_repeat(existing, add.data, add.title, add.body)


def _with_new_names(base: bytes, ours: bytes, renamed: dict[str, str]) -> bytes:
    """Point the lines that this machine added at its renamed notes."""
    old_lines = {line.rstrip("\r\n") for line in split_lines(decode(base))}
    lines = split_lines(decode(ours))
    stems = {stem_of(old): stem_of(new) for old, new in renamed.items()}
    stems |= {
        quote(old, errors="replace"): quote(new, errors="replace") for old, new in stems.items()
    }
    if not stems:
        return ours
    name = re.compile(f"({'|'.join(map(re.escape, stems))})" + r"(?=\.md|\\?\||\]\]|#|\))")
    for number, line in enumerate(lines):
        if line.rstrip("\r\n") not in old_lines:
            lines[number] = name.sub(lambda match: stems[match[1]], line)
    return encode("".join(lines), like=ours)
