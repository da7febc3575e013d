"""One source's folder in the mirror: the copies that it holds, and the names that it can take."""

from dataclasses import dataclass
from functools import cached_property

from vaultkit.config import Settings
from vaultkit.errors import VaultkitError
from vaultkit.files import is_hidden
from vaultkit.gitsync.draft import Draft, digest, writable
from vaultkit.graph.resolve import fold
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.layout import conflict_of, mirror_folder
from vaultkit.memory.record import Records
from vaultkit.memory.source import Source


@dataclass
class Copies:
    draft: Draft
    settings: Settings
    source: Source
    records: Records

    @cached_property
    def folder(self) -> str:
        return mirror_folder(self.settings, self.source.name)

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}"

    @cached_property
    def committed(self) -> dict[str, str]:
        return self._names(self.draft.listing(self.folder))

    @cached_property
    def on_disk(self) -> dict[str, str]:
        """With the draft's edits, since a dry run hands one draft from job to job."""
        listing = self.draft.disk.listing(self.folder)
        for path, data in self.draft.files.items():
            listing.pop(path, None)
            if data is not None and path.startswith(f"{self.folder}/"):
                listing[path] = ""
        return self._names(listing)

    @cached_property
    def copies(self) -> list[str]:
        """Every mirrored fact, without conflict copies."""
        names = self.committed.keys() | self.on_disk.keys()
        return sorted(name for name in names if name != INDEX_NAME and not conflict_of(name))

    @cached_property
    def conflicts(self) -> dict[str, list[str]]:
        """For each fact, the machines that have a conflict copy of it."""
        found: dict[str, list[str]] = {}
        for name, machine in filter(None, map(conflict_of, sorted(self.on_disk))):
            found.setdefault(name, []).append(machine)
        return found

    def obstacle(self, name: str) -> str | None:
        """Why no copy can have this name."""
        try:
            if writable(self.draft.root, self.path(name)).is_dir():
                return f"{self.path(name)} is a folder. Move that away, or rename the fact"
        except VaultkitError as error:
            return str(error).rstrip(".")
        if (twin := self._spellings.setdefault(fold(name), name)) != name and (
            name not in self.committed and name not in self.on_disk
        ):
            return (
                f"it differs from {twin} only in letter case, and macOS and Windows cannot hold "
                "both. Rename it, or prune the other"
            )
        return None

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {
            fold(name): name for name in (*self.source.files.keys() & {INDEX_NAME}, *self.copies)
        }

    def copy(self, name: str) -> bytes | None:
        """The mirrored text as the person sees it. A symlink is no copy: it may lead anywhere."""
        try:
            writable(self.draft.root, self.path(name))
        except VaultkitError:
            return None
        working = self.draft.working(self.path(name))
        return self.draft.read(self.path(name)) if working is None else working

    def copy_hash(self, name: str) -> str | None:
        data = self.copy(name)
        return None if data is None else digest(data)

    def is_ours(self, name: str) -> bool:
        """The home source shares its folder with the other sources' subfolders."""
        return "/" not in name or self.path(name.partition("/")[0]) not in self._other_folders

    @cached_property
    def _other_folders(self) -> set[str]:
        known = [source for record in self.records.readable.values() for source in record.sources]
        return {mirror_folder(self.settings, name) for name in (*self.settings.sources, *known)}

    def _names(self, listing: dict[str, str]) -> dict[str, str]:
        names = ((path[len(self.folder) + 1 :], blob) for path, blob in listing.items())
        return {n: blob for n, blob in names if not is_hidden(n) and self.is_ours(n)}
