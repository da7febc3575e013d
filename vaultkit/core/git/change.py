"""What a command asks to have written. A change is stored whole before anything else happens."""

from dataclasses import dataclass, field

from vaultkit.core.git.layout import Layout


@dataclass(frozen=True)
class Add:
    """A new file. If another file has its name, it gets a numbered one."""

    path: str
    data: bytes
    title: str = ""  # a session note's title, with which it is linked from the index
    body: str = ""  # the author's own text, by which a repeat is known under any template


@dataclass(frozen=True)
class Edit:
    """The lines that differ between `before` and `after`. None means no file."""

    path: str
    before: bytes | None
    after: bytes | None
    included: bool = False  # the person's own change, already in the checkout
    executable: bool = False


@dataclass(frozen=True)
class IndexEntry:
    """A link from the index to a note that exists."""

    path: str
    title: str
    date: str = ""


@dataclass(frozen=True)
class Change:
    message: str
    adds: tuple[Add, ...] = ()
    edits: tuple[Edit, ...] = ()
    entries: tuple[IndexEntry, ...] = ()
    # Where the index and the folders were when it was accepted, so that it can follow a rename.
    layout: Layout = field(default_factory=dict)


@dataclass
class Receipt:
    """What became of a change."""

    commit: str | None = None
    names: dict[str, str] = field(default_factory=dict)  # the path asked for -> the path given
    changed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    is_whole: bool = True  # False if one of its edits had to be left out
