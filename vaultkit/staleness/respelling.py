"""What to write for a path that has moved, where the mention can mean nothing else."""

import posixpath
import re
from pathlib import Path
from urllib.parse import quote, unquote

from vaultkit.files import typed_path
from vaultkit.memory.index import INDEX_NAME
from vaultkit.staleness.layout import Layout, Spot, Syntax
from vaultkit.staleness.loaded import LoadedFile
from vaultkit.staleness.lost_paths import LostPath
from vaultkit.staleness.mentions import Mention, is_absolute
from vaultkit.staleness.moves import Move
from vaultkit.staleness.present import folders_of

# These need no quoting in a sentence, a shell, YAML or a glob.
_PLAIN = re.compile(r"[\w./~][\w./@+-]*")
_PLAIN_IN_CODE = re.compile(r"[\w./~@$(\[][\w./@+$()\[\] -]*")
_EMPHASIS = re.compile(r"(?<![^\W_])_.*_(?![^\W_])")
_LEADING_DOTS = re.compile(r"\A(?:\.\.?/)+")
_WORD = re.compile(r"[^\s`\"'<>|,;:=*]+")
_LEAVES_THE_FOLDER = re.compile(r"(?<![\w./-])(?:cd|pushd|ssh)(?![\w./-])")
_BESIDE = re.compile(r"(?:\.\.|~|\$HOME|/Users|/home)/")
# More often a route than a folder, so it counts only on the mention's line or in its heading.
_FROM_THE_ROOT = re.compile(r"/[\w.-]+/\w")
_ADDRESS = re.compile(r"\w://")


class Respeller:
    """Works out the replacements in one note about the repository at `top`."""

    def __init__(self, file: LoadedFile, top: Path) -> None:
        self._file = file
        self._top = top
        self._layout = Layout(file.text)

    def replacement(self, mention: Mention, lost: LostPath, move: Move) -> str | None:
        """Return the text that is right at every place where the mention's line has it."""
        spots = self._layout.spots(mention.line.number, mention.written)
        if not spots or mention.line.is_in_a_tree:
            return None
        if mention.line.is_dated_at(mention.start, mention.end):  # it had its old name that day
            return None
        if any(_names_the_new_path(self._layout.passage(spot), lost, move) for spot in spots):
            return None
        if not all(self._is_plain(spot, mention, lost, move) for spot in spots):
            return None
        texts = {_fitted(_in_its_style(mention, lost, move.path), spot) for spot in spots}
        return texts.pop() if len(texts) == 1 else None

    def linked_addresses(self, mention: Mention) -> set[str]:
        """Return the addresses of the links whose text is this mention."""
        spots = self._layout.spots(mention.line.number, mention.written)
        return {spot.address.partition("#")[0] for spot in spots if spot.address}

    def _is_plain(self, spot: Spot, mention: Mention, lost: LostPath, move: Move) -> bool:
        if spot.syntax is Syntax.ARGUMENT:
            return False
        # In a project's file, the syntax itself says where such a path starts.
        has_own_base = spot.syntax in (Syntax.LINK, Syntax.IMPORT, Syntax.GLOB)
        if has_own_base and (lost.base is None or not self._file.is_memory):
            return lost.base is not None
        if spot.syntax is Syntax.LABEL:
            return True
        if spot.syntax is Syntax.OPERAND and (lost.base is None or lost.is_folder):
            return False
        # Alone in a sentence, `Next.js` is a name, and `docs/api` may be two words.
        if spot.syntax is Syntax.WORD and lost.base is None and "/" not in mention.key:
            return False
        is_an_entry = self._file.path.name == INDEX_NAME  # each is about another fact
        lead_in = mention.line.text if is_an_entry else self._layout.lead_in(spot)
        if _LEAVES_THE_FOLDER.search(lead_in) or _ADDRESS.search(mention.line.text):
            return False
        if is_absolute(mention.written):
            return True
        words = _words(lead_in) - {mention.written}
        near = _words(f"{mention.line.heading} {mention.line.text}")
        starts = [*filter(_BESIDE.match, words), *filter(_FROM_THE_ROOT.match, near)]
        if any(map(self._is_a_folder_elsewhere, starts)):
            return False
        # In "`src/` has `cart.py`", a path from the top would be read as one in `src/`.
        if lost.base is None and not _keeps_its_folder(mention, lost, move.path):
            folders = list(folders_of(lost.path.removesuffix(mention.key.strip("/"))))
            return not any(_is_an_end_of(w, f) for w in words if "/" in w for f in folders)
        return True

    def _is_a_folder_elsewhere(self, word: str) -> bool:
        return not (posixpath.splitext(word)[1] or typed_path(word).is_relative_to(self._top))


def _words(text: str) -> set[str]:
    words = _WORD.findall(text.replace("](", " "))
    return {unquote(word).lstrip("([@").rstrip(".)]").partition("#")[0] for word in words}


def _is_an_end_of(word: str, path: str) -> bool:
    return f"/{path}".endswith("/" + _LEADING_DOTS.sub("", word).strip("/"))


def _names_the_new_path(text: str, lost: LostPath, move: Move) -> bool:
    """Say whether a text has a later name too. It is then about the move, and means the old one."""
    words = {word for word in _words(text) if "/" in word or "." in word}
    if lost.is_folder:
        words.update([folder for word in words for folder in folders_of(word) if "/" in folder])
    others = {word for word in words if not _is_an_end_of(word, lost.path)}
    return any(
        (" " in name and name in text)
        or any(_is_an_end_of(word, name) or word.endswith(f"/{name}") for word in others)
        for name in move.names - {lost.path}
    )


def _keeps_its_folder(mention: Mention, lost: LostPath, new_path: str) -> bool:
    return "/" not in mention.key and posixpath.dirname(new_path) == posixpath.dirname(lost.path)


def _in_its_style(mention: Mention, lost: LostPath, new_path: str) -> str | None:
    """Return the new path from the folder that the mention starts at, or None for a pattern."""
    written = mention.written
    if any(sign in written for sign in "*{\\"):
        return None
    mark = "@" if written.startswith("@") else ""
    slash = "/" if written.endswith("/") else ""
    path = unquote(written).removeprefix(mark).rstrip("/")
    if is_absolute(path):
        if not path.endswith(f"/{lost.path}"):
            return None
        new_path = path.removesuffix(lost.path) + new_path
    elif lost.base is not None:
        new_path = posixpath.relpath(f"/{new_path}", f"/{lost.base}")
        # A shell runs `./seed.sh`, and looks for `seed.sh` among its programs.
        if path.startswith("./") and not new_path.startswith("../"):
            new_path = f"./{new_path}"
    elif mark or path.startswith("./"):  # a package or an import, which starts somewhere unknown
        return None
    elif _keeps_its_folder(mention, lost, new_path):
        new_path = posixpath.basename(new_path)
    return mark + new_path + slash


def _fitted(path: str | None, spot: Spot) -> str | None:
    """Return a path as it must be written at a spot, or None if it cannot stand there."""
    if path is None:
        return None
    if spot.syntax is Syntax.LINK:
        return re.sub(r"[^\w./@+~-]", lambda sign: quote(sign[0]), path)
    if spot.syntax is Syntax.CODE and not spot.is_yaml:
        return path if _PLAIN_IN_CODE.fullmatch(path) else None
    if spot.syntax in (Syntax.WORD, Syntax.LABEL, Syntax.IMPORT) and _EMPHASIS.search(path):
        return None
    if spot.syntax is Syntax.OPERAND and "/" not in path:  # it may be the program
        return f"./{path}" if _PLAIN.fullmatch(path) else None
    bare = path.removeprefix("@") if spot.syntax is Syntax.IMPORT else path
    return path if _PLAIN.fullmatch(bare) else None
