"""Leaves the signposts by which hooks, the server and the plugin find set-up's own folders."""

from vaultkit.core.base.files import private_folder
from vaultkit.core.base.own_folders import OwnFolder, lacking_signposts
from vaultkit.services.setup.settings import FileEdit


def signpost_edits() -> list[FileEdit]:
    """Return an edit for each signpost that is missing, or leads to another folder."""
    return list(map(_edit, lacking_signposts()))


def _edit(folder: OwnFolder) -> FileEdit:
    private_folder(folder.find())  # a signpost to a folder that does not exist is ignored
    return FileEdit(folder.signpost, lambda _: folder.signpost_text())
