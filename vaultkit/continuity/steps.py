"""Knows work that is still ahead by its form, whatever heading it stands under."""

import re
from itertools import takewhile

from vaultkit.continuity.languages import IN_ANY_LANGUAGE

LIST_ITEM = re.compile(r"\s{0,8}(?:> )?(?:[-*+•] |\d{1,3}[.)、] ?)")
OPEN_BOX = re.compile(r"(?m)^[ \t]{0,8}(?:[-*+]|\d{1,3}[.)]) \[ \].*")
TICKED_BOX = re.compile(r"(?m)^[ \t]{0,8}(?:[-*+]|\d{1,3}[.)]) \[[xX]\]")

_POINTS_FOR_ORDERS, _POINTS_FOR_A_LIST, _POINTS_AGAINST = 3, 1, -3
# "Read" and "see" are left out, since a reading list is no step.
_VERBS = """
add address adjust analyze apply ask audit build bump capture change check choose clean clear close
collect commit compare complete configure confirm connect consider continue convert create cut debug
decide define delete deploy design diagnose disable do document draft drop enable ensure evaluate
execute expand explore expose extend extract fill finalize find finish fix flip generate get give
handle harden implement improve inspect install integrate investigate land launch make measure merge
migrate monitor move open optimize pick plan polish port prepare promote provide publish pull push
put rebase rebuild record redeploy reduce refactor refresh regenerate register release remove rename
replace reproduce rerun resolve restart restore resume retest retry revert review revisit rewrite
rotate run scaffold schedule send set ship split start submit swap switch sync tag test tighten
train triage try tune turn update upgrade upload validate verify wait watch wire write
"""
_ORDERS = frozenset(_VERBS.split())
# Romance and Slavic languages give an order as an infinitive.
_INFINITIVE = r"(?!\w*(?:ular|ware|ture|ear|air|their)\b)\w{3,}(?:ar|ir|are|ire|[аеия]ть|ти|ć)"
_OPENING = r"[\W\d_]*(?:(?:then|first|optionally|manually|re)\W+)?([^\W\d_]+)(?![\w./:]|\*\*:)"
# An item is no step if it is finished, or only names something to read.
_IS_NO_STEP = r"\[[xX]\]|\**(?:✅|✓|✔|~~)|[*\[`]*(?:[Rr]ead\b|[\w./-]{1,100}\.md\b)"
# "`cart.py` — the basket" is an entry in a list of files, unless an order follows the name.
_NAMES_A_FILE = r"\**`[^` ]{0,100}(?:/|\.[a-z]{1,5}(?=`))[^` ]{0,100}`\**(?:$| ?[—–:：|(（-](.*))"
_STATES_A_STEP = (
    r"(?i)(?:^[\W\d]{0,12}|(?<=[.!;] )\**|(?<=。))(?:"
    r"(?:so |then |now )?(?:the |my |our |your )?(?:(?!the )\w+ ){0,2}next (?:\w+ ){0,2}"
    r"(?:step|task|action|move|thing|priority|job|session|agent)s?\**"
    r"(?: (?:is|are|should|must|would be|will be|needs? to)\b(?! read| know)|[:.]\*\*|:| [—–→-])"
    r"|(?<=\*\*)next [\w ]{1,30}:\*\*"
    r"|next(?: up| time| session)?\**(?::| [—–→]| is\b)|(?:what remains|what is left) is\b"
    r"|your (?:task|job) is\b"
    rf"|(?:{IN_ANY_LANGUAGE.names_the_step})[^\W\d]{{0,8}}\**(?: ?[:：]|(?<=[是は]))"
    r")\W{0,20}\w"
)
_LOOKS_AHEAD = r"(?i)\b(?:next(?!\.js)|still|should|needs? to|not yet|todo|remains?)\b"


def points_for_steps(value: str, lines: list[str]) -> int:
    """Return how much a section's text looks like things to do. `value` is on its first line."""
    items = _outermost_items(lines)
    entries = items or [line[1:].lstrip() for line in lines if line.startswith("|")][2:]
    no_steps = sum(map(_is_no_step, entries))
    is_open = any(item.startswith("[ ]") for item in items)
    orders = sum(map(_is_order, items))
    if no_steps * 2 > len(entries) and not is_open and not orders and not value:
        return _POINTS_AGAINST
    opening = value or next(filter(str.strip, lines), "")
    if is_open or _is_order(opening) or (orders and orders * 2 >= len(items)):
        return _POINTS_FOR_ORDERS
    is_set_apart = any(line.startswith(("```", ">", "|", "#")) for line in lines)
    return _POINTS_FOR_A_LIST if items or is_set_apart else 0


def stated_step(lines: list[str]) -> str:
    """Return a sentence such as "The next step is...", or what is open in a half-ticked list."""
    for number, line in enumerate(lines):
        if sentence := re.search(_STATES_A_STEP, line):
            more = list(takewhile(str.strip, lines[number + 1 :]))
            if LIST_ITEM.match(line):
                more = list(takewhile(lambda below: below[0].isspace(), more))
            return "\n".join([line[sentence.start() :], *more]).strip()
    # A list with nothing ticked may as well be a routine, or the terms of acceptance.
    for paragraph in "\n".join(lines).split("\n\n"):
        if TICKED_BOX.search(paragraph) and (boxes := _open_boxes(paragraph)):
            return boxes
    return ""


def likeliest_step(text: str) -> str:
    """Return the open checkboxes, or the last paragraph that looks ahead, or the last one."""
    paragraphs = text.split("\n\n")
    ahead = [paragraph for paragraph in paragraphs if re.search(_LOOKS_AHEAD, paragraph)]
    return _open_boxes(text) or (ahead or paragraphs)[-1]


def _open_boxes(text: str) -> str:
    return "\n".join(box.strip() for box in OPEN_BOX.findall(text))


def _outermost_items(lines: list[str]) -> list[str]:
    marks = [
        mark for line in lines if not line.startswith("  ") and (mark := LIST_ITEM.match(line))
    ]
    return [mark.string[mark.end() :].lstrip() for mark in marks]


def _is_no_step(item: str) -> bool:
    entry = re.match(_NAMES_A_FILE, item.rstrip())
    return not _is_order(entry[1] or "") if entry else bool(re.match(_IS_NO_STEP, item))


def _is_order(text: str) -> bool:
    opening = re.match(_OPENING, text[:60].lower())
    return bool(opening and (opening[1] in _ORDERS or re.fullmatch(_INFINITIVE, opening[1])))
