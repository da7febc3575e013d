"""What Obsidian's own settings say about a vault's layout."""

from pathlib import Path

from vaultkit.graph.obsidian import obsidian_config_folders


def is_opened_in_obsidian(root: Path) -> bool:
    return (root / obsidian_config_folders(root)[0]).is_dir()
