"""Follows a file to its new place after the index or one of the vault's folders was renamed."""

from collections.abc import Mapping
from dataclasses import dataclass

# For each setting that names a note or a folder, such as `sessions`, the path that it names.
Layout = Mapping[str, str]


@dataclass(frozen=True)
class Relocation:
    old: Layout
    new: Layout

    def of(self, path: str) -> str:
        """Return the path that a file of the old layout has in the new one."""
        setting = _holder(self.old, path)
        if setting is None or setting not in self.new:
            return path
        old_place, new_place = self.old[setting], self.new[setting]
        if _is_within(new_place, old_place) and _is_within(path, new_place):
            return path  # the folder moved into its own subfolder, where this file is already
        return new_place + path.removeprefix(old_place)


def merged_layout(base: Layout, ours: Layout, theirs: Layout) -> Layout:
    """Take each place from the side that changed it."""
    merged = dict(ours)
    for setting, place in theirs.items():
        if ours.get(setting) == base.get(setting):
            merged[setting] = place
    return merged


def _holder(layout: Layout, path: str) -> str | None:
    """Find the setting whose place holds the path most closely: one may lie inside another."""
    holders = [setting for setting, place in layout.items() if _is_within(path, place)]
    return max(holders, key=lambda setting: len(layout[setting]), default=None)


def _is_within(path: str, place: str) -> bool:
    return path == place or path.startswith(f"{place}/")
