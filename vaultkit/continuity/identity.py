"""Which project a note is about, going by the names, folders and remotes in it."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from vaultkit.continuity.fields import Note, flat
from vaultkit.notes.names import slugify

_MAX_SCANNED = 100_000
_MAX_MENTIONS = 40
_END = r"""[^\s`'"<>()\[\]|,;*]"""
_URL = rf"\b(?:https?|ssh|git|file)://{_END}+|\bgit@[\w.-]+:{_END}+"
_FORGE = r"(?:github\.com|bitbucket\.org|codeberg\.org|git(?:lab)?\.[\w.-]{1,60})"
_ADDRESS = re.compile(
    rf"`((?:~|[a-z]:)?[\\/][^`\n]{{1,300}})`|({_URL}|\b{_FORGE}/{_END}+"
    rf"|(?<![\w/.:~])(?:~|\$home|[a-z]:)?[\\/]{_END}+)"
)
_NAME = r"\w[\w.-]{0,99}(?:/\w[\w.-]{0,99})?"
_NAMED_REPO = re.compile(
    rf"(?<![\w./-])({_NAME})[`*]* repo(?:sitory)?\b|\brepo(?:sitory)? [`*]*({_NAME})"
)
_OWNER_AND_NAME = re.compile(r"(?<![\w./:~@-])[\w-]{1,40}/[\w.-]{1,100}(?![\w/])")
_SOME_HOME = re.compile(r"^(?:\$home|(?:[a-z]:)?/(?:users|home)/[^/]+|/root)(?=/|$)")
_PROJECT_FOLDER = re.compile(r"~(?!/(?:desktop|downloads|library)\b)(?:/[^./]+)+")


class Subject(NamedTuple):
    """What a note says that it is about. Without `is_stated`, these are only mentions."""

    is_stated: bool
    project: str
    names: list[str]
    folders: list[str]
    remotes: list[str]

    def names_a_project(self, known: set[str]) -> bool:
        return (
            self.is_stated
            or any(re.match(_FORGE, remote) for remote in self.remotes)
            or any(map(_PROJECT_FOLDER.fullmatch, self.folders))
            or not known.isdisjoint(map(name_key, self.names + self.folders))
        )


@dataclass(frozen=True)
class Project:
    """`is_named`: a project note or the user gave the name, so it may span repositories.
    `is_chosen`: the user did, perhaps to tell it from other projects in one repository."""

    title: str
    names: frozenset[str]
    folders: frozenset[str] = frozenset()
    remotes: frozenset[str] = frozenset()
    is_named: bool = False
    is_chosen: bool = False

    def owns(self, subject: Subject) -> bool:
        if self.is_named and subject.project in self.names:
            return True
        if self.is_chosen and subject.project not in ("", *map(name_key, subject.folders)):
            return False
        if self.is_at(subject):
            return True
        if subject.is_stated and subject.remotes and self.remotes:
            return False  # another repository of the same name
        places = subject.names + subject.folders + ([] if self.remotes else subject.remotes)
        return subject.project in self.names or any(
            name_key(place) in self.names
            for place in places
            # A mention of `src/shop` is a file, not the repository `shop`.
            if subject.is_stated or place not in subject.names or "/" not in place
        )

    def is_at(self, subject: Subject) -> bool:
        """Whether the note gives this very folder or remote."""
        return any(
            f"{given}/".startswith(f"{place}/") if place != "~" else given == place
            for place in self.folders | self.remotes
            for given in subject.folders + subject.remotes
        ) or any(
            "/" in name and remote.endswith(f"/{name}")
            for remote in self.remotes
            for name in subject.names
        )


@lru_cache(4096)
def name_key(name: str) -> str:
    """`Shop App`, `shop_app` and `~/code/shop-app` are one name."""
    return slugify(name.rpartition("/")[2], "")


def address(place: str) -> str:
    """One spelling for a remote or a folder, whatever the protocol, user or home folder."""
    text = _folded(place).strip().replace("\\", "/").rstrip(".:!?/").removeprefix("file://")
    if not re.match(r"[~/$]|[a-z]:/(?!/)", text):
        text = re.sub(r"^(?:[a-z+]+://)?(?:[^/]*@)?(?:www\.)?", "", re.split("[?#]", text)[0])
        text = re.sub(r"^([^/:]+):(?:\d+(?=/))?/?", r"\1/", text)
    home = _folded(Path.home().as_posix())
    if f"{text}/".startswith(f"{home}/"):
        text = f"~{text[len(home) :]}"
    return _SOME_HOME.sub("~", text).removesuffix(".git").rstrip("/")


def subject_of(note: Note) -> Subject:
    stated = _folded(f"{note.get('repo')[:1000]}\n{note.get('remote')[:1000]}")
    project = name_key(re.split(r"[|(,]", note.get("project").strip("[`* "))[0].rstrip("]`* "))
    if note.kind:  # whole values, which may hold spaces
        folders, remotes = [note.get("repo")], [note.get("remote")]
        return Subject(
            bool(project or stated.strip()), project, [], *map(_each, (folders, remotes))
        )
    folders, remotes = _addresses(stated)
    for line in stated.split("\n"):
        if re.match(r"~?/", line):
            folders += _each([line])
    repo = _folded(note.get("repo")).strip("-[]`*\"' ")
    names = [] if _ADDRESS.match(repo) else _each(re.split(r"[(,;`*\]|]| - | — | on ", repo)[:1])
    if project or names or folders or remotes:
        return Subject(True, project, names, folders, remotes)
    text = _folded(note.text[:_MAX_SCANNED])
    names = [before or after for before, after in _NAMED_REPO.findall(text)]
    return Subject(False, "", _each(names + _OWNER_AND_NAME.findall(text)), *_addresses(text))


def aliases_of(note: Note) -> list[str]:
    given = (flat(note.properties.get(key, "")) for key in ("aliases", "alias"))
    return [alias.strip() for alias in re.split(r"[\n,]", "\n".join(given)) if alias.strip()]


def _addresses(text: str) -> tuple[list[str], list[str]]:
    found = _each(quoted or bare for quoted, bare in _ADDRESS.findall(text))
    folders = [place for place in found if re.match(r"[~/]|[a-z]:/", place)]
    outermost = [f for f in folders if not any(f.startswith(f"{o}/") for o in folders if o != "~")]
    return outermost, [place for place in found if place not in folders]


def _each(places: Iterable[str]) -> list[str]:
    return list(filter(None, map(address, list(dict.fromkeys(places))[:_MAX_MENTIONS])))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()
