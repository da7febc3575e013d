"""Says which field of a handoff a heading or a label stands for.

A label, as in `Branch: main`, must be one of the usual names, since any sentence can hold a
colon. A heading is read by the words in it, since people word their headings freely.
"""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from vaultkit.continuity.languages import IN_ANY_LANGUAGE
from vaultkit.text import one_line


class Strength(IntEnum):
    """How plainly a heading announces its field, in points. What is under it can add more."""

    GUESS = 3  # "Roadmap": it counts only above open checkboxes or orders
    LIKELY = 5  # "How to resume": any list, prompt or commands will do
    IMPLIED = 6  # "Remaining work": this is enough by itself
    PLAIN = 8  # "Next session"
    EXPLICIT = 10  # "Next steps"


class Sense(NamedTuple):
    field: str
    strength: Strength


# Of "Status and next steps", the field that comes first here is the one that is meant.
_USUAL_NAMES = {
    "next": r"(immediate |recommended |suggested |exact |what'?s |what is |up )?next"
    r"( (\w+ )?(steps?|actions?|tasks?)( for .+)?| (up|time))?|(for )?(the )?next (agent|session)"
    r"|to ?dos?|what to do next|remaining( work)?"
    r"|what remains|what'?s left|(pick up|resume|start) (from )?here|follow ?ups?",
    "blockers": r"(known |open |current |remaining )?blockers?( \w+)?|blocked( (by|on))?|blocking"
    r"|waiting (on|for)|stuck on|what blocks|what'?s blocking|open (issues|problems)",
    "verified": r"(what was |how it was |how )?(verified|checked|tested)"
    r"|verification( (?!plan|steps|needed)\w+)?"
    r"|validation|test results|tests run|evidence",
    "status": r"(current )?(status|state)|where (things stand|we are|i left off)",
    "ran": r"ran|commands?( (run|ran|used))?|what i ran",
    "changed": r"(files |what )?changed( files)?|changes|files touched",
    "repo": r"(target |local |git )?repo(sitory)?( (path|folder|root|or folder))?"
    r"|working (directory|folder)|cwd",
    "remote": r"(git )?remote( url)?|origin|repo(sitory)? url|github",
    "branch": r"(git |current |working )?branch( (and )?(remote|commit))*",
    "commit": r"(last |latest |head )?commit|head|sha",
    "project": r"project",
    "date": r"date|created",
    "updated": r"(last )?(updated|modified)",
    "why": r"why|reason",
    "consequence": r"consequences?",
}
FIELDS = tuple(_USUAL_NAMES)
# A brief leads with these two, so they are chosen with care and never split.
LEADING_FIELDS = ("next", "blockers")
# A section under such a heading runs on into text that is not the value.
ONE_LINE_FIELDS = {"repo", "remote", "branch", "commit", "project", "date", "updated"}
_USUAL_NAME = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _USUAL_NAMES.items()))
_JOINER = re.compile(r"[/&+]|\b(?:and|or)\b", re.IGNORECASE)

_NEXT = r"\bnext\b(?! (?:js|auth|config|app|router|gen|intl|image|button|page)\b)"
_STEP = r"(?:steps?|actions?|tasks?|moves?|things?|priorit\w+|work|focus|todos?|items?|goals?)"
_NAMES_THE_STEP = (
    rf"{_NEXT}(?: \w+){{0,2}} {_STEP}\b|^(?:up |what(?:'?s| is| comes) )?next(?: up)?$"
    rf"|\b(?:do|build|work on) next\b|\b{_STEP} for (?:the )?next\b"
    r"|\bdo (?:this |these |it )?(?:first|now)\b"
    rf"|\b(?:first|immediate) {_STEP}\b|{IN_ANY_LANGUAGE.names_the_step}"
)
_COMES_NEXT = (
    rf"{_NEXT}|\bpick(?:ing)? (?:\w+ )?up\b|\bwhere to (?:resume|continue|start|begin|go)\b"
    r"|\b(?:resume|continue|start|begin) (?:\w+ )?(?:here|from(?! scratch)|with|point)\b"
    rf"|\bwhat to do\b(?! if)|\byour (?:task|job|mission)s?\b|{IN_ANY_LANGUAGE.comes_next}"
)
_IS_LEFT = (
    r"\bto ?dos?\b(?! if)|\bremain(?:s|ing)\b"
    r"|(?:^|'s |\b(?:is|whats|work|tasks|still|things) )left"
    r"(?:$| (?:to|for|over|open|undone|in|on|before|after|from|and)\b)"
    r"|\boutstanding\b|\bpending\b|\bunfinished\b"
    r"|\bincomplete\b|\b(?:not|isn't) (?:yet )?(?:done|finished|started|implemented|built|complet)"
    r"|\bopen (?:\w+ )?(?:items?|tasks?|work|threads?|loops?|points?|ends)\b"
    r"|\bwhat(?:'s| is) (?:open|missing)\b|\bstill (?:open|to|need\w*|missing|owed|required)\b"
    r"|\bfollow ?(?:ups?|on)\b|\bneeds? (?:doing|building|fixing|work|to happen|to be \w+)\b"
    r"|\bto be done\b|\baction (?:items?|list|required|needed)\b|\byou (?:need|have) to do\b"
    r"|\b(?:open|hanging|required|recommended|suggested) (?:\w+ )?(?:actions?|tasks|work$)\b"
    r"|\b(?:work|action|execution|resume|continuation) plan\b|\btomorrow\b|\bupcoming\b|\bmust do\b"
    r"|\bloose ends\b|\bunresolved (?:items?|work|tasks?)\b|\b(?:way|path|going|moving) forward\b"
    rf"|{IN_ANY_LANGUAGE.is_left}"
)
_IS_LIKELY_AHEAD = (
    r"\bresum(?:e|ing|ption)\b|\bcontinu(?:e|ing)\b|\bbacklog\b|^(?:work |task )?queued?\b"
    r"|\b(?:kick ?off|role|start\w*|continuation|hand ?off|session|paste|suggested) prompt\b"
    r"|\bprompt (?:for|to)\b|\bpaste (?:this|into)\b|^(?:\w+ )?priorities\b|\bdeferred\b"
    r"|\bto (?:fix|finish)\b|\bin (?:progress|flight)\b|\bwip\b|\bfuture work\b"
    r"|\b(?:recommended|suggested|execution|build) (?:order|sequence|direction)\b"
    r"|^(?:your |the )?(?:tasks?|mission|assignment)$|\b(?:active|current) (?:task|work\b)"
    r"|^(?:\w+ly )?open$|^work items$|\bwhat to (?:build|implement)\b|\bdo this$"
    r"|\bdecisions? (?:needed|required|to make)\b"
    r"|\b(?:new|fresh) (?:session|chat|agent)\b|\b(?:before|until) (?:launch|release|go live)\b"
    rf"|{IN_ANY_LANGUAGE.is_likely_ahead}"
)
_MAY_BE_AHEAD = (
    r"\broadmap\b|\bfuture\b|\bplan(?:s|ned)?\b|\brecomm?end\w+|\bsuggest\w+|\bleft off\b"
    r"|\bopen questions?\b|\btasks?\b|^(?:implementation |manual )?steps$|\bimprovements\b"
    r"|\b(?:missing|needed|later|ideas|gaps|stopped|immediate\w*|urgent|priorit\w+|continuation)\b"
    r"|\bto (?:implement|build|complete)\b|\bcarr(?:y|ied) (?:over|forward)\b"
    rf"|{IN_ANY_LANGUAGE.may_be_ahead}"
)
# "Notes for the next session" and "Where to look next" give background, and seldom a step.
_READER = r"\bnext (?:\w+ )?(?:session|agent|chat|ai|dev(?:eloper)?|person|engineer|claude)s?\b"
_ACTION = (
    r"\b(?:priorit\w+|focus|tasks?|steps?|actions?|start|plan|goals?|work|do|todo|up|prompt)\b"
)
_IS_BACKGROUND = (
    rf"^(?!.*{_ACTION})(?:\w.* {_READER}|{_READER} (?:notes?|context|acc))"
    r"|\b(?:look|read) next\b|\bnext (?:\w+ )?(?:days|weeks|months)\b"
    r"|\b(?:needs? to|must|should) know\b"
    r"|\b(?:files?|criteria|context|tips|commands) (?:\w+ )?(?:for|to)\b"
    r"|\bremaining (?:risks?|considerations?|limitations?|caveats?)$"
    rf"|{IN_ANY_LANGUAGE.is_background}"
)
_DOES_NOT_BLOCK = rf"\b(?:non|not|not a|none(?: \w+)?) ?block|{IN_ANY_LANGUAGE.does_not_block}"
_BLOCKS = (
    r"\bblock(?:ers?|ed|ing)\b|\bwaiting (?:on|for)\b|\bimpediments?\b"
    r"|\bstuck(?: on\b| at\b|$)"
    rf"|{IN_ANY_LANGUAGE.blocks}"
)
_MAY_BLOCK = (
    r"\b(?:known|open|current|unresolved|outstanding) (?:\w+ )?(?:issues?|problems?|bugs?)\b"
    r"|\bwhat'?s (?:broken|not working)\b|\bneeds? (?:a |the )?(?:human|owner|user)\b"
)
_WAS_VERIFIED = (
    r"(?<!not )(?<!not yet )(?<!be )\b(?:verified|tested|validated)\b"
    r"|\b(?:verification|validation|tests?) (?:\w+ )?(?:results?|status|done|completed|run)\b"
)
# These are slow to compile, so `re` is left to do it when a hand-written note is first met.
_BY_SENSE = (
    (_IS_BACKGROUND, Sense("next", Strength.GUESS)),
    (_NAMES_THE_STEP, Sense("next", Strength.EXPLICIT)),
    (_COMES_NEXT, Sense("next", Strength.PLAIN)),
    (rf"^(?!.*(?:{_DOES_NOT_BLOCK})).*(?:{_BLOCKS})", Sense("blockers", Strength.PLAIN)),
    (_IS_LEFT, Sense("next", Strength.IMPLIED)),
    (_WAS_VERIFIED, Sense("verified", Strength.PLAIN)),
    (_IS_LIKELY_AHEAD, Sense("next", Strength.LIKELY)),
    (_MAY_BLOCK, Sense("blockers", Strength.GUESS)),
    (_MAY_BE_AHEAD, Sense("next", Strength.GUESS)),
)
_IS_PAST = (
    r"(?<!from )(?<!from the )\b(?:previous|prior|earlier)\b"
    rf"|\b(?:history|historical|superseded|archived?|obsolete)\b|{IN_ANY_LANGUAGE.is_past}"
)
_IS_DONE = (
    r"(?<!not )(?<!n't )(?<!not yet )(?<!be )(?<!to )"
    r"\b(?:done|completed?|resolved|fixed|finished|shipped|closed)\b"
    r"|\b(?:old|do not|don't|not (?:\w+ ){0,2}to|out of scope)\b"
    rf"|{IN_ANY_LANGUAGE.is_done}"
)
_IS_REFERENCE = (
    r"\b(?:faqs?|questions (?:and )?answers|troubleshooting|change ?log)\b"
    r"|^(?:\w+ )?(?:template|format)$"
)
_CONDITION = r"\b(?:after|once|when|until|before|if)\b.*"
_OPENS_A_LABEL = (
    rf"next\b|{IN_ANY_LANGUAGE.names_the_step}|{IN_ANY_LANGUAGE.comes_next}"
    rf"|{IN_ANY_LANGUAGE.blocks}|{IN_ANY_LANGUAGE.is_left}"
)
_NEXT_SESSION = rf"(?:{IN_ANY_LANGUAGE.comes_next}) (?:ses+[ij]|세션)\w*"
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = r"[ァ-ー]+|[ぁ-ゖ一-鿿]{1,2}|[^ ぁ-鿿]+"
_IS_STRUCK = r"(?i)^[\W\d]*~~|\(\W*(?:all )?(?:done|completed?|resolved)\)|\bby design\b"
_CLAUSE_END = re.compile(r"[—–:：;|→]| - ")
_CODE = re.compile(r"`[^`]*`|\b\w+_\w+")
_REMARK = re.compile(r"\(.*\)")
# To `re`, the vowel marks of Devanagari and Thai are no letters.
_NO_LETTER = re.compile(r"[\d_]|[^\w'\u0900-\u0963\u0e31-\u0e4e]")
_MAX_LABEL = 120
_MAX_LABEL_WORDS = 5


def field_of_label(label: str) -> str | None:
    """Return the field that a label names, alone or joined with others by `/`, `&` or `and`."""
    if field := field_of_whole_label(label):
        return field
    parts = set(map(field_of_whole_label, _JOINER.split(label[:_MAX_LABEL]))) - ONE_LINE_FIELDS
    return next((field for field in FIELDS if field in parts), None)


def field_of_whole_label(label: str) -> str | None:
    """Return the field whose usual name is the whole label, apart from a remark in brackets."""
    match = _USUAL_NAME.fullmatch(_words(_REMARK.sub(" ", label[:_MAX_LABEL])))
    return match.lastgroup if match else None


def sense_of_label(label: str) -> Sense | None:
    """Return the field that the words before a colon announce, and how plainly they do."""
    words = _words(label)
    if re.match(r"blockers? (?:resolved|fixed)", words):
        return None
    by_words = _sense_of_words(_words(_REMARK.sub(" ", label)))
    if field := field_of_label(label):
        if by_words and by_words.field == field:
            return Sense(field, max(by_words.strength, Strength.IMPLIED))
        return Sense(field, Strength.PLAIN)
    if words.startswith("blocker"):
        return by_words
    length = len(re.findall(_WORD, words))
    is_named = by_words == Sense("next", Strength.EXPLICIT) and length <= _MAX_LABEL_WORDS
    if is_named or re.fullmatch(_OPENS_A_LABEL, words) or re.fullmatch(_NEXT_SESSION, words):
        return by_words
    # Bold type shows that "**Next session focus:**" is a label, and not part of a sentence.
    is_bold = label.startswith("**") and not _words(_REMARK.sub("", label[2:].partition("**")[2]))
    opens = is_bold and (re.match(_OPENS_A_LABEL, words) or re.match(_IS_LEFT, words))
    return by_words if opens else None


def sense_of_heading(heading: str) -> Sense | None:
    """Return the field that a heading announces, and how plainly it does."""
    heading = heading[:_MAX_LABEL]
    by_name = sense_of_label(heading) if field_of_label(heading) else None
    if by_name and by_name.field in LEADING_FIELDS:
        return None if is_about_the_past(heading) or re.search(_IS_STRUCK, heading) else by_name
    by_words = _sense_of_prose(_CODE.sub(" ", heading))
    if by_words is None or by_words.field not in LEADING_FIELDS:
        return by_name or by_words
    if is_about_the_past(heading) or (by_name and by_words.strength < Strength.IMPLIED):
        return by_name
    return by_name if field_of_whole_label(heading) else by_words


def subject_of_heading(heading: str) -> str:
    """Return what a heading says beyond naming its field, as in "Priority 1 — Fix the tax"."""
    name, *subject = _CLAUSE_END.split(heading, maxsplit=1)
    is_subject = (
        subject and _words(subject[0]) and "(" not in name and _sense_of_words(_words(name))
    )
    return subject[0].strip(" *") if is_subject else ""


def is_about_the_past(heading: str) -> bool:
    """Say whether a heading marks what is under it as history."""
    return bool(re.search(_IS_PAST, _words(heading)))


def is_reference(heading: str) -> bool:
    """Say whether a heading stands above text to look things up in, such as a template."""
    return bool(re.search(_IS_REFERENCE, _words(heading)))


def is_conditional(heading: str) -> bool:
    """Say whether a heading is for some occasion only, as "First steps after a restart" is."""
    return bool(re.search(_CONDITION, _words(heading)))


def _sense_of_prose(prose: str) -> Sense | None:
    sense = _sense_of_words(_words(_REMARK.sub(" ", prose)))
    if "(" in prose and (not sense or sense.strength < Strength.IMPLIED):
        whole = _sense_of_words(_words(prose))
        if whole and sense and sense.strength == Strength.LIKELY and whole.field != sense.field:
            whole = None  # "Backlog (partly blocked)" is a backlog
        if whole and whole.strength > (sense.strength if sense else Strength.GUESS):
            # "State (see the next steps below)" must not rival the heading that it points to.
            sense = Sense(whole.field, min(whole.strength, Strength.IMPLIED))
    if not sense or sense.field not in LEADING_FIELDS:
        return sense
    # In "Phase 1 done — next steps" and "Next, once it is done", something else is done.
    clauses = [_words(clause) for clause in _CLAUSE_END.split(prose)]
    first = next((n for n, words in enumerate(clauses) if _sense_of_words(words) == sense), 0)
    if sense.field == "blockers" and first and "blockers" not in clauses[first]:
        return None  # "Tuesday — the import was blocked" tells of something else
    if sense.strength < Strength.PLAIN:
        first = 0
    is_done = re.search(_IS_DONE, re.sub(_CONDITION, "", " ".join(clauses[first:])))
    return None if is_done or re.search(_IS_STRUCK, prose) else sense


@lru_cache(4096)  # notes from one template share their headings
def _sense_of_words(words: str) -> Sense | None:
    return next((sense for pattern, sense in _BY_SENSE if re.search(pattern, words)), None)


def _words(label: str) -> str:
    return one_line(_NO_LETTER.sub(" ", label[:_MAX_LABEL].lower().replace("’", "'")))
