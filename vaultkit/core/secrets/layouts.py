"""Finds the values that a label may stand for: after a sign, in its sentence or below it.

Each label looks a bounded way around itself, which keeps a long line linear.
"""

import re
from collections.abc import Iterator

from vaultkit.core.secrets.candidates import (
    MAX_VALUE,
    UNSPACED,
    Candidate,
    Tie,
    is_alone,
    line_start,
    value_at,
)
from vaultkit.core.secrets.labels import Label, Sense, names_a_fact
from vaultkit.core.secrets.tables import in_cell

_REACH = 80
_IS = """is|was|(?:set|changed|reset|rotated)[ ]to|ist|lautet|est|es|é|è|är|er|jest|je|это|adalah
    |là"""
_OF = "for|of|on|to|at|in|für|vom|von|des|de|del|du|do|da|di|pour|para|per|voor|dla|для|от|к"
# What says "here comes the value": a mark, a verb, an attribute or the end of an opening tag.
_SIGN = rf"""(?: [ \t]{{0,40}} (?::[ ]str(?:ing)?[ ]=|:=|::|=>|->|[=:：→—–|]|(?<=[ ])-(?=[ ]))
    | (?:[ ](?:has[ ]been|{_IS})){{1,2}} (?:[ ](?:now|still))? :? (?=[ ])
    | [ ]? (?:[是为為は는은]|(?:设置|修?改)为) [:：]?
    | \s{{1,40}} value [=:] | (?<=\w)>(?=\n|.{{1,{MAX_VALUE}}}</) )"""
_MARKS = r"""\\?["'`*\]]{0,3}"""
# What may come before the sign: "(staging)", "for the old server".
_QUALIFIER = rf"""(?: [ ]?[(\[（][^\n()\[\]（）]{{1,40}}[)\]）]
    | [ ](?:{_OF})(?:[ ][\w@.'"`/-]{{0,40}}[\w'"`]){{1,4}}? | [ ]API )"""
_GAP = r"(?:\*{1,2}(?=\s))?[ \t]{0,40}"
_LINK = re.compile(rf"(?ix) {_MARKS} {_QUALIFIER}?? {_MARKS} {_SIGN} {_GAP}")
_ENDS_IN_SIGN = re.compile(rf"(?ix) {_SIGN} {_GAP} \Z")
# The rest of a label's line, then blank lines, a code fence or a quote mark.
_TO_NEXT_LINE = re.compile(
    rf"(?ix) {_MARKS} {_QUALIFIER}?? {_MARKS} (?P<sign>{_SIGN})? [ *|>-]{{0,6}}"
    r"(?:\n[ \t>]{0,40} (?:```\w{0,12})?){1,4} (?:-[ ])?"
)
_HEADING = re.compile(r"[ #>*<-]*(?:\[!\w+\] )?(?:\w+ ){0,3}\w+")
# A line's indent, bullet and name, as in "  - staging: ". The bullet and the name may be absent.
_ITEM = re.compile(
    r"(?P<indent>[ \t>]{0,40}+)(?P<bullet>(?:[-*+]|\d{1,3}[.)])[ ]{1,4}(?:\[.\][ ])?)?"
    rf"(?:(?P<name>[^\n:：=|]{{1,60}}?)(?::\*{{0,2}}[ ]|：|[ ](?:->|[-=→—–])[ ]){_GAP})?"
)
_BLANK_LINES = re.compile(r"(?:[ \t>]{0,40}\n){0,3}")
_LIST_HEAD = re.compile(
    rf"(?ix) {_MARKS} {_QUALIFIER}?? {_MARKS} (?P<sign>[ ]?[:：])? [ *]{{0,6}}\n"
)
# Labels for a whole account: "creds", "login", or two names such as "user/password".
_FOR_ACCOUNT = re.compile(r"(?i)(?:cred(?:ential)?s?|logins?|(?:user|name|login) ?[/:] ?\w+)\Z")
_USER = re.compile(r"""["'`]?(?P<name>[A-Za-z][a-z0-9_.@+-]{1,60})["'`]?(?:[ ]/[ ]|[:/](?!/))""")
_SENTENCE_END = re.compile(r"\n|\.[ ]|。|[ ]\|")
_LONG_WORD = re.compile(rf"[^\s{UNSPACED}]{{7,}}")


def beside(text: str, label: Label) -> Iterator[Candidate]:
    """Yield the values in the label's sentence, and one that stands alone on the next line."""
    name = text[label.start : label.end]
    if label.is_flag:
        yield from value_at(text, label.end, Tie.STATED, quoted=Tie.LITERAL)
        return
    literal = Tie.STATED if label.has_suffix else Tie.LITERAL
    link = _LINK.match(text, label.end)
    if link and "|" in link[0]:
        # Outside a table, a bare bar means "or".
        if link[0] != "|" or text.startswith("|", line_start(text, label.end)):
            yield from in_cell(text, link.end())
    elif link:
        is_assignment = name.isupper() and link[0] == "="
        yield from value_at(text, link.end(), literal if is_assignment else Tie.STATED, literal)
    elif text.startswith(" ", label.end) and (
        name.startswith("-")  # --password X
        or text.endswith("ENV ", 0, label.start)  # a Dockerfile
        or (name.isupper() and text.startswith(" '", label.end))  # SQL
    ):
        yield from value_at(text, label.end + 1, Tie.STATED, literal)
    below = _TO_NEXT_LINE.match(text, label.end)
    if below and (
        below["sign"] or _HEADING.fullmatch(text, line_start(text, label.end), label.end)
    ):
        for found in value_at(text, below.end(), Tie.STATED if below["sign"] else Tie.NEXT):
            if " " not in found.value and is_alone(text, found):
                yield found
    if label.sense is not Sense.MAYBE_CREDENTIAL:
        yield from _in_sentence(text, label, link.end() if link else label.end)


def in_list(text: str, label: Label) -> Iterator[Candidate]:
    """Yield the value of each item in the list that a label heads.

    A label inside a list heads only deeper items, so few labels read any one line.
    """
    head = None if label.is_flag else _LIST_HEAD.match(text, label.end)
    start = line_start(text, label.start)
    if not head or not (head["sign"] or _HEADING.fullmatch(text, start, label.end)):
        return
    own, start = _item_at(text, start), head.end()
    while start:
        blank = _BLANK_LINES.match(text, start)
        item = _item_at(text, blank.end() if blank else start)
        is_deeper = len(item["indent"]) > len(own["indent"])
        starts_list = item["bullet"] and not own["bullet"]
        if not (starts_list or (is_deeper and (item["bullet"] or item["name"]))):
            return
        if not names_a_fact(item["name"] or ""):
            # Lists also hold advice and settings, so they tie less firmly than a column does.
            for found in value_at(text, item.end(), Tie.NEXT):
                yield found if is_alone(text, found) else found._replace(tie=Tie.NEARBY)
        start = text.find("\n", item.end()) + 1


def _item_at(text: str, start: int) -> re.Match[str]:
    item = _ITEM.match(text, start)
    assert item  # every part is optional
    return item


def after_user(text: str, label: Label) -> Iterator[Candidate]:
    """Yield the second half of a user and password that share a label, as in "creds: ada / X"."""
    if not _FOR_ACCOUNT.search(text, max(0, label.start - 12), label.end):
        return
    link = _LINK.match(text, label.end)
    user = _USER.match(text, link.end()) if link else None
    if user:
        # "Google / Office365" is a choice, and "secrets/staging1" a path.
        is_plain = user["name"].islower() and not user[0].endswith("/")
        yield from value_at(text, user.end(), Tie.STATED if is_plain else Tie.NEXT)


def _in_sentence(text: str, label: Label, after: int) -> Iterator[Candidate]:
    """Yield the words around a label that hold a digit. Plain words there are the sentence."""
    ahead = _SENTENCE_END.split(text[after : after + _REACH], 1)[0]
    for word in _words_with_digits(ahead):
        between = ahead[: word.start()]
        if not between and after == label.end:  # joined to the label, as in setPassword("X")
            if call := re.match(r"""(?:\(|["'],)(?=["'])""", ahead):
                yield from value_at(text, after + call.end(), Tie.NEXT)
            elif not text[after - 1].isascii():
                yield from value_at(text, after, Tie.NEXT)
        elif between:
            tie = Tie.LATER if _ENDS_IN_SIGN.search(between) else Tie.NEARBY
            is_next = after == label.end and not between.strip(" *\"'`,")
            yield from value_at(text, after + word.start(), Tie.NEXT if is_next else tie)
    behind = _SENTENCE_END.split(text[max(0, label.start - _REACH) : label.start])[-1]
    for word in _words_with_digits(behind):
        if word.end() < len(behind) and (word.start() or len(behind) < _REACH):
            yield from value_at(text, label.start - len(behind) + word.start(), Tie.NEARBY)


def _words_with_digits(text: str) -> Iterator[re.Match[str]]:
    return (word for word in _LONG_WORD.finditer(text) if re.search(r"\d", word[0]))
