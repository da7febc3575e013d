"""A fact as `remember` writes it, in Claude Code's own format."""

import datetime
import re
from dataclasses import dataclass

from vaultkit.content.memory.fact import SCOPE_KEY, THIS_MACHINE, fact_fields, split_fact
from vaultkit.core.base.caller import current_session
from vaultkit.core.base.dates import parse_date
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.text import decode, one_line, readable, shortened
from vaultkit.core.notes.names import slugify, stem_of
from vaultkit.core.notes.properties import dump_properties, split_frontmatter

TYPES = ("feedback", "reference", "project", "user")
_CROSS_LINK = "A different fact has the same name: "


@dataclass(frozen=True)
class NewFact:
    title: str
    type: str
    body: str
    verified: str
    check: str
    expires: datetime.date | None
    own_block: str  # frontmatter that the body brought
    is_for_this_machine: bool = False

    @classmethod
    def of(
        cls,
        title: str,
        type: str,
        body: str,
        verified: str | None,
        check: str | None,
        expires: datetime.date | str | None,
        this_machine: bool = False,
    ) -> "NewFact":
        """Check and tidy what the user gave."""
        if type.lower() not in TYPES:
            fix = f"Use --type with one of: {', '.join(TYPES)}."
            raise VaultkitError("bad-type", f"A fact cannot have the type “{type}”.", fix)
        body = readable(body).replace("\r\n", "\n").strip()
        block, _ = split_frontmatter(body)
        day = None if expires is None else parse_date(expires, "--expires")
        verified, check = (readable(text or "").strip() for text in (verified, check))
        own = block if block and fact_fields(body) else ""
        title = one_line(readable(title))
        return cls(title, type.lower(), body, verified, check, day, own, this_machine)

    def stored(self) -> dict[str, object]:
        """Return the arguments, fit for JSON, from which `of` makes this fact again."""
        given = {key: getattr(self, key) for key in ("title", "type", "body", "verified", "check")}
        expires = str(self.expires) if self.expires else None
        return given | {"expires": expires, "this_machine": self.is_for_this_machine}

    @property
    def stem(self) -> str:
        words = slugify(self.title, "fact").replace("-", "_")
        return f"{self.type}_{words.removeprefix(f'{self.type}_')}"

    @property
    def text(self) -> str:
        return split_frontmatter(self.body)[1].strip() if self.own_block else self.body

    @property
    def label(self) -> str:
        return shortened(self.title, 80)

    @property
    def hook(self) -> str:
        return shortened(one_line(self.text.partition("\n\n")[0]), 110)

    @property
    def stamps(self) -> dict[str, str]:
        given = {"verified": self.verified, "check": self.check, "expires": self.expires}
        if self.is_for_this_machine:
            given[SCOPE_KEY] = THIS_MACHINE
        return {key: str(value) for key, value in given.items() if value}

    def may_be_named(self, name: str) -> bool:
        return bool(re.fullmatch(rf"{re.escape(self.stem)}(?:_\d+)?\.md", name))

    def is_in(self, data: bytes | None) -> bool:
        """Say whether a file already says all of this."""
        text = decode(data or b"").replace("\r\n", "\n")
        said = split_fact(text)[1].partition(_CROSS_LINK)[0].strip()
        return said == self.text and self.stamps.items() <= fact_fields(text).items()

    def to_bytes(self, name: str, rival: str | None) -> bytes:
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
        own = fact_fields(self.body) if self.own_block else {}
        top = {"name": stem_of(name).replace("_", "-"), "description": self.title}
        metadata = {
            "node_type": "memory",
            "type": self.type,
            "originSessionId": current_session(),
            "date": str(datetime.date.today()),
            "verified": "unchecked",
            "modified": now.replace("+00:00", "Z"),
            **{key: value for key, value in own.items() if key not in (*top, "type")},
            **self.stamps,
        }
        top |= {key: own[key] for key in top if key in own}
        block = dump_properties({**top, "metadata": {k: v for k, v in metadata.items() if v}})
        ending = f"\n{cross_link(rival)}\n" if rival else ""
        return f"---\n{block}---\n\n{self.text}\n{ending}".encode()


def cross_link(name: str) -> str:
    return f"{_CROSS_LINK}[{stem_of(name)}]({name})."


def without_cross_link(data: bytes, name: str) -> bytes:
    return re.sub(rb"(?:\r?\n)?" + re.escape(cross_link(name).encode()) + rb"\r?\n", b"", data)
