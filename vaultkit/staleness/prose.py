"""A note read as prose: its lines, and whether the words around a mention give it as current."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from vaultkit.dates import written_date
from vaultkit.memory.fact import fact_fields
from vaultkit.staleness.loaded import LoadedFile
from vaultkit.text import split_lines

# A note past these limits is a listing or a dump, and its rest is not read.
_MAX_LINES = 3_000
_MAX_LINE_LENGTH = 10_000
_NEAR = 240
_BANNER_LINES = 3
_HEADING = re.compile(r"(#{1,6}) |\*\*[^*]+\*\*:?\s*$")
_NEW_BLOCK = re.compile(r"\s*(?:[-*+|#>]|\d+[.)] |```|~~~|$)(?<!\*(?=\*))")
_STATED_FIELD = re.compile(r"description:")
_SENTENCE_END = re.compile(r"[.!?](?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)[*_)]*\s|;\s|[。；]")
STRUCK = re.compile(r"~~.+?~~|<(del|s)>.+?</\1>|<!--.*?-->")
_LOG_LINE = re.compile(r"(?i)[\W_]*(?:(?:on|session|update[d:]*)\W+)?20\d\d[-/.]\d\d[-/.]\d\d")
_BANNER = re.compile(
    r"(?i)[\W_]*(?:(?:status|note|warning)[\W_]+)?(?:this (?:\w+ )?is (?:now )?)?"
    r"(?:resolved|superseded|archived|historical|obsolete|deprecated|outdated|retired|abandoned)"
    r"(?:\s*(?:[^\w\s]|$|\d)|\s(?:by|on|in|as|since|record|note)\b)"
)
_PAST_HEADING = re.compile(
    r"(?i)\b(?:old|former|previous|legacy|history|historical|change ?log|removed|deleted|dropped"
    r"|retired|deprecated|superseded|obsolete|archived?|resolved|renamed|rejected|gone|fixed)\b"
)
_WENT = (
    r"removed|deleted|dropped|retired|renamed|replaced|superseded|deprecated|obsolete|gone|killed"
    r"|abandoned|archived|reverted|purged|scrapped|eliminated|extinct|defunct|ripped out|no longer"
    r"|removid[oa]s?|apagad[oa]s?|eliminad[oa]s?|supprimée?s?|gelöscht|entfernt|удал[её]н\w*"
)
_WENT_UNSPACED = re.compile(
    r"删除|刪除|已删|移除|不存在|废弃|退役|改名|更名|取代|原名|原 |旧|迁入|迁出|迁移|并入|"
    r"削除|廃止|삭제|폐기|제거"
)
# "Removed the old `a.py`, `b.py`". After "to" or "with" comes the successor, which is current.
_WENT_BEFORE = re.compile(
    rf"(?i)\b(?:{_WENT}|remove|delete|drop|rm|rename|replac(?:es?|ing)|supersedes|moved?|migrated"
    r"|(?:deletion|removal) of|removing|deleting|(?:ported|extracted|split|lifted|promoted"
    r"|converted|reorgani[sz]ed|restructured|refactored|consolidated|relocated|switched|changed)"
    r"(?: \w+){0,3} (?:from|out of))\b"
    r"(?:(?!\b(?:to|into|with|by|now|use|see|in|favou?r)\b|→|->|—).){0,120}\Z"
)
_DENIED_BEFORE = re.compile(
    r"(?i)(?:\b(?:old(?:er)?|former(?:ly)?|previous(?:ly)?|original(?:ly)?|legacy|used to|was|ex"
    r"|not|no|never|avoid|instead of|rather than|without|dead|stale|unused)|n['’]t)\b"
    r"(?:[ :-]+(?!(?:in|is|see|but|via|from|at|by"
    # "Never edit `a.py`" says that it is there.
    r"|edit|hand-edit|touch|modify|change|overwrite|bypass|skip|forget)\b)[\w'-]+){0,3}[\s:`*\"'(\[<-]*\Z"
)
_WENT_AFTER = re.compile(
    rf"(?i)(?:(?!\b(?:which|that|when|if|where|so)\b)[^—]){{0,70}}?\b(?:{_WENT}|moved|merged into"
    r"|folded into|split into|became|removal|retirement|(?:not|n['’]t|never) (?:\w+ )?exist\w*)\b"
)
_ARROW_AFTER = re.compile(r"(?:\(\))?[`*\"')\]]*\s*(?:→|->|=>)")
_NARRATED_BEFORE = re.compile(
    r"(?i)\b(?:was|were|had|did|once|originally|initially|at the time|back then|used to"
    r"|e\.g|for example|such as|incident|would|could|might|commit \W?[0-9a-f]{7,40})\b[^—]{0,70}\Z"
    r"|\bon 20\d\d-\d\d-\d\d,? (?:I|we|[a-z]+ing|the \w+ [a-z]+ed)\b"
    r"|\b(?:bug|fixed|regression) in\b.{0,80}\Z"
)
_NARRATED_AFTER = re.compile(
    r"(?i)\S*\s+(?:was|were|had|did|used to|broke|threw|failed|caused|crashed|I [a-z]+ed)\b"
)
# What a program writes when it runs need not be in its repository.
_OUTPUT_BEFORE = re.compile(r"(?i)\b(?:writes|creates|generates|outputs|emits)(?: to)?[\s`*]*\Z")
_IF_THERE_AFTER = re.compile(
    r"(?i)[\s`*]*\(?(?:exists|is (?:there|present)|if (?:any|present|it exists))\b"
)
_IF_BEFORE = re.compile(r"(?i)\b(?:if|when|unless|whether)\b")
_TREE_BRANCH = re.compile(r"[├└]─|[|`]-- ")
_EXAMPLE_HEADING = re.compile(r"(?i)\W*(?:an? )?examples?\b")
_DAY = re.compile(r"(?<![\w/.-])20\d\d-\d\d-\d\d(?![\d/-]|\.\w|_)")
_CODE_SPAN = re.compile(r"`[^`]*`")


class Stance(Enum):
    """How a note presents something that it mentions."""

    CURRENT = "current"
    UNSURE = "unsure"  # narrated in the past tense, or given as an example
    GONE = "gone"


@dataclass(frozen=True)
class Line:
    """A line that speaks of the present, with the wrapped lines of its paragraph around it."""

    number: int
    source: str
    text: str  # with struck text blanked, so that columns are those of the file
    above: str
    below: str
    is_code: bool
    is_description: bool
    heading: str

    @cached_property
    def days_nearby(self) -> list[str]:
        """The days that stand on this line, on those wrapped around it, or in its heading."""
        around = f"{self.heading} {self.above} {self.text} {self.below}"
        return _DAY.findall(around) if "20" in around else []

    @property
    def is_sample_code(self) -> bool:
        """Whether it is code under a heading such as "Example", whose names may be made up."""
        return self.is_code and bool(_EXAMPLE_HEADING.match(self.heading))

    @property
    def is_in_a_tree(self) -> bool:
        """Whether it is a branch of a drawn tree, whose paths start at some folder above it."""
        return bool(_TREE_BRANCH.search(self.text))

    def before(self, column: int) -> str:
        """Return the part of a sentence that comes before a column."""
        return _SENTENCE_END.split(f"{self.above} {self.text[:column]}"[-_NEAR:])[-1]

    def after(self, column: int) -> str:
        """Return the part of a sentence that comes after a column."""
        return _SENTENCE_END.split(f"{self.text[column:]} {self.below}"[:_NEAR])[0]

    def is_dated_at(self, start: int, end: int) -> bool:
        """Say whether the sentence around two columns gives a day, and so speaks of that day."""
        return bool(_DAY.search(f"{self.before(start)} {self.after(end)}"))

    def stance(self, start: int, end: int) -> Stance:
        """Say how this line presents the mention between two columns."""
        before, after = self.before(start), self.after(end)
        if self.text.count("`", 0, start) % 2:
            before, after = before.rpartition("`")[0], after.partition("`")[2]
        # A name such as `deleted_at` says nothing about its neighbours.
        before, after = _CODE_SPAN.sub("``", before), _CODE_SPAN.sub("``", after)
        if _WENT_BEFORE.search(before) or _DENIED_BEFORE.search(before) or _WENT_AFTER.match(after):
            return Stance.GONE
        if _WENT_UNSPACED.search(before[-30:] + after[:30]):
            return Stance.GONE
        if _NARRATED_BEFORE.search(before) or _NARRATED_AFTER.match(after):
            return Stance.UNSURE
        is_optional = _IF_THERE_AFTER.match(after) and _IF_BEFORE.search(before + after[:8])
        if is_optional or _OUTPUT_BEFORE.search(before):
            return Stance.UNSURE
        if _ARROW_AFTER.match(after):  # a rename, or only a step in a flow
            return Stance.UNSURE
        return Stance.CURRENT


class NoteProse:
    """One loaded file, with the lines in which it speaks of the present."""

    def __init__(self, file: LoadedFile) -> None:
        self.file = file
        self.fields = fact_fields(file.text)
        self._texts = [
            line.rstrip("\r\n")[:_MAX_LINE_LENGTH] for line in split_lines(file.text)[:_MAX_LINES]
        ]

    @cached_property
    def _body_start(self) -> int:
        texts = [text.rstrip() for text in self._texts]
        if texts[:1] == ["---"] and "---" in texts[1:]:
            return texts.index("---", 1) + 1
        return 0

    @cached_property
    def is_a_record(self) -> bool:
        """Whether it claims nothing of today, being dated or under a "resolved" banner."""
        if written_date(self.file.path.name):
            return True
        opening = [text for text in self._texts[self._body_start :] if text.strip()]
        banners = [self.fields.get("description", ""), self.fields.get("status", "")]
        banners += [text for text in opening[:_BANNER_LINES] if not text.startswith(("- ", "## "))]
        return any(_BANNER.match(text) for text in banners)

    @cached_property
    def lines(self) -> list[Line]:
        if self.is_a_record:
            return []
        lines = [
            Line(index + 1, text, text, "", "", False, True, "")
            for index, text in enumerate(self._texts[: self._body_start])
            if _STATED_FIELD.match(text)
        ]
        lines += self._scope_lines()
        headings: dict[int, str] = {}
        is_code = is_log_entry = is_past = False
        for index in range(self._body_start, len(self._texts)):
            text = self._texts[index]
            if text.lstrip().startswith(("```", "~~~")):
                is_code = not is_code
                continue
            if not is_code and (heading := _HEADING.match(text)):
                level = len(heading[1]) if heading[1] else 7
                headings = {above: title for above, title in headings.items() if above < level}
                headings[level] = text
                is_past = _is_about_the_past(headings)
            if not self._continues(index):
                is_log_entry = bool(_LOG_LINE.match(text))
            if text.strip() and not is_log_entry and not is_past:
                lines.append(
                    self._line(index, is_code, headings[max(headings)] if headings else "")
                )
        return lines

    def _scope_lines(self) -> Iterator[Line]:
        """Yield the lines of a rule's `paths`. Once those are gone, the rule never loads again."""
        is_in_paths = False
        for index, text in enumerate(self._texts[: self._body_start]):
            if not text.startswith((" ", "- ")):
                is_in_paths = text.startswith("paths:")
            if is_in_paths:
                yield Line(index + 1, text, text, "", "", True, False, "")

    def _line(self, index: int, is_code: bool, heading: str) -> Line:
        text = STRUCK.sub(lambda struck: " " * len(struck[0]), self._texts[index])
        above = below = ""
        if not is_code and self._continues(index):
            above = self._texts[index - 1]
        if not is_code and self._continues(index + 1):
            below = self._texts[index + 1]
        return Line(index + 1, self._texts[index], text, above, below, is_code, False, heading)

    def _continues(self, index: int) -> bool:
        """Say whether a line is the wrapped rest of the line above it."""
        if not self._body_start < index < len(self._texts):
            return False
        above = self._texts[index - 1].strip()
        return bool(above) and above[0] != "#" and not _NEW_BLOCK.match(self._texts[index])


def _is_about_the_past(headings: dict[int, str]) -> bool:
    """Say whether a section is history. A title such as "Order history" only names a subject."""
    return any(
        _PAST_HEADING.search(_CODE_SPAN.sub("", title)[:40]) or _LOG_LINE.match(title)
        for level, title in headings.items()
        if level > 1
    )
