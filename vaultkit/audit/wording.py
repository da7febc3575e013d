"""Reads the words around a mention: does the note say that the thing is here, now?"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from vaultkit.memory.fact import fact_fields

MAX_MENTIONS = 500  # of each kind in one note; past that it is a listing, not a claim
VAULT = re.compile(r"(?i)(?<![^\W_])(?:vault|second[ _-]brain|obsidian|(?-i:SoT))(?![^\W_])")
_NEAR = 200
_SENTENCE_END = re.compile(r"[.!?;](?=[\s*])(?<!e\.g\.)(?<!i\.e\.)|[。；]|\n(?![ \t]*[a-z`(~])")
_HEADING = re.compile(r"#{1,6} |\*\*[^*]+\*\*:?\s*$")
_GONE_WORDS = (
    r"no longer|not (?:\w+ )?(?:exist|there|installed|present|found|available|used|created)\w*"
    r"|n['’]t (?:\w+ )?(?:exist|there|installed|present|found|available|used|created)\w*"
    r"|gone|removed|deleted|uninstalled|retired|deprecated|obsolete|superseded|abandoned|dead"
    r"|missing|absent|stale|defunct|wiped|lost|dropped|decommissioned|archived|wrong"
    r"|removid[oa]s?|apagad[oa]s?|eliminad[oa]s?|supprimée?s?|gelöscht|entfernt|удал[её]н\w*"
)
_GONE = re.compile(
    rf"(?i)\b(?:{_GONE_WORDS})\b|删除|刪除|不存在|废弃|削除|廃止|삭제|폐기|금지|없음|~~"
)
# These bear only on the mention that follows them: "moved from A to B" still claims B.
_DENIED_BEFORE = re.compile(
    r"(?i)(?:\b(?:old(?:er)?|former(?:ly)?|previous(?:ly)?|original(?:ly)?|legacy|used to|was|were"
    r"|had|not|no|never|avoid|instead of|rather than|replac(?:es?|ed|ing)|remove|delete|rm"
    r"|(?:moved?|renamed?|migrated?|changed|switched|relocated)(?!.*\b(?:to|into)\b)"
    r"|antig[oa]|ancien(?:ne)?|구)\b|n['’]t\b|旧)"
    r"(?:(?!\b(?:now|but|is|use)\b(?<!n't use)(?<!not use)(?<!never use))[^,:—→/\n]){0,50}"
    r":?[\s`*\"'(]*\Z"
)
_MOVED_AFTER = re.compile(
    r"(?i)[`*\"')]*\s*(?:→|->|=>|\(?(?:(?:was|is|has|been|now|got) )*"
    r"(?:moved|renamed|replaced|migrated|merged|became|old|legacy)\b|was\b)"
)
_SUPPOSED = re.compile(
    r"(?i)\b(?:e\.g|for example|example|such as|if|unless|would|will|could|might|may|optional\w*"
    r"|todo|planned|propos\w+|defaults?|falls? back|fallback|either|likely|probably|같은)\b|\[ \]"
)
_OLD_HEADING = re.compile(r"(?i)\b(?:old|former|previous|legacy|history|historical|examples?)\b")
_SERVER = re.compile(
    r"(?i)(?<![\w./-])(?:ssh|scp|rsync|vps|vm|ec2|droplet|container|docker\w*|pod|cluster|hpc|nas"
    r"|raspberry|pi|jetson|runner|sandbox|robot|bastion|lxc|proxmox|servidor|serveur|сервер\w*)(?![\w/-])"
    r"|(?<!mcp )(?<!dev )(?<!local )(?<!language )(?<![\w./-])servers?(?![\w/.-]\w)"
    r"|\bon (?:the )?(?:prod\w*|staging|remote|host|box|instance|ci)\b"
    r"|\bself-hosted\b|\bremote (?:host|machine|box)"
    r"|\b(?!git@)\w+@[\w.-]+:|@\d+\.\d+\.|服务器|伺服器|サーバ|서버"
)


@dataclass(frozen=True)
class Mention:
    line: int
    before: str  # the rest of its sentence
    after: str
    heading: str
    is_on_a_server: bool  # its paragraph or heading speaks of one

    @property
    def sentence(self) -> str:
        return f"{self.before} {self.after}"

    @property
    def is_gone(self) -> bool:
        return bool(
            _GONE.search(re.sub(r"\S*/\S*", " ", self.sentence))
            or _DENIED_BEFORE.search(self.before)
            or _MOVED_AFTER.match(self.after)
            or _GONE.search(self.heading)
            or _OLD_HEADING.search(self.heading)
        )

    @property
    def is_supposed(self) -> bool:
        """Whether it stands in an example, a condition or a plan."""
        return bool(_SUPPOSED.search(self.before) or _SUPPOSED.search(self.after[:30]))


class Page:
    """A note's text, ready to give the surroundings of any span."""

    def __init__(self, name: str, text: str) -> None:
        self._name = name.rpartition("/")[2]
        self.text = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
        # Set by a check that found something to hold against this machine, true or not.
        self.makes_a_claim = False

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def matches(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        return islice(pattern.finditer(self.text), MAX_MENTIONS)

    @cached_property
    def topic(self) -> str:
        fields = fact_fields(self.text)
        words = f"{self._name[:-3]} {fields.get('name', '')} {fields.get('description', '')}"
        return re.sub("[_-]", " ", words[: 3 * _NEAR])

    @cached_property
    def server_words(self) -> int:
        return len(_SERVER.findall(self.text))

    @cached_property
    def is_about_a_server(self) -> bool:
        """Whether its paths and tools may be a server's, without each sentence saying so."""
        return self.server_words > 2 or bool(_SERVER.search(self.topic))

    def mention(self, start: int, end: int) -> Mention:
        line = bisect_right(self._places, start, key=lambda place: place[0])
        _, heading, paragraph = self._places[line - 1]
        before = _SENTENCE_END.split(self.text[max(0, start - _NEAR) : start + 1])[-1][:-1]
        after = _SENTENCE_END.split(self.text[end : end + _NEAR])[0]
        around = self.text[max(paragraph, start - 3 * _NEAR) : start]
        rest = self.text[end : end + _NEAR].partition("\n")[0]
        is_remote = bool(_SERVER.search(f"{heading}\n{around} {rest}"))
        return Mention(line, before, after, heading, is_remote)

    @cached_property
    def _places(self) -> list[tuple[int, str, int]]:
        """Each line's offset, its heading, and where its paragraph starts."""
        places = []
        heading, is_code, paragraph, offset, previous = "", False, 0, 0, ""
        for number, line in enumerate(self.lines):
            is_fence = line.lstrip().startswith(("```", "~~~"))
            if is_fence:
                is_code = not is_code
            if not is_code and _HEADING.match(line):
                heading = line[:_NEAR]
            # A code block, and a list after a colon, belong to the paragraph that leads to them.
            is_after_blank = line.strip() and not self.lines[number - 1].strip()
            if is_after_blank and not is_code and not previous.endswith(":"):
                paragraph = offset
            places.append((offset, heading, paragraph))
            offset += len(line) + 1
            previous = line.rstrip(" *") or previous
        return places
