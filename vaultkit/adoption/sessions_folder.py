"""Weighs the evidence for each folder that may hold the vault's session notes."""

import datetime
import math
import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field

from vaultkit.adoption import words
from vaultkit.adoption.clippings import are_clippings
from vaultkit.adoption.guess import Contender, Guess, choose
from vaultkit.adoption.obsidian import DailyNotes, daily_notes
from vaultkit.config import Settings
from vaultkit.dated_names import name_dates
from vaultkit.dates import written_date
from vaultkit.graph.index import LinkIndex
from vaultkit.notes.names import stem_of
from vaultkit.sessions.kinds import is_helper_note
from vaultkit.sessions.periods import is_period_name
from vaultkit.text import plural

# What each sign adds to the weight of a folder's notes.
_NAMED_FOR_SESSIONS = 20.0
_NAMED_FOR_CONVERSATIONS = 3.0
_NAMED_AS_JOURNAL = 2.0
_FILES_NAMED_FOR_SESSIONS = 3.0
_OBSIDIANS_DAILY_NOTES = 1.5
_DATES_ALONE = 1.0
_LISTED = 0.5
_LISTED_AS_A_LOG = 4.0
_ANY_DATED_NOTES = 0.3
# Each level below the vault's top makes it likelier that a folder serves one project only.
_PER_LEVEL = 0.75
# A folder inside another counts in full once it has this share of the vault's dated notes.
_FULL_SHARE = 0.1
# A folder with more above it than this is one project's, unless Obsidian puts daily notes there.
_MAX_DEPTH = 1
_ENOUGH = 4.0


@dataclass
class _Folder:
    """A folder with its notes. Those in year and month folders count as its own."""

    path: str
    notes: list[str] = field(default_factory=list)
    days: dict[str, datetime.date] = field(default_factory=dict)
    dated_by_name: int = 0

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def depth(self) -> int:
        return self.path.count("/")


@dataclass(frozen=True)
class _Vault:
    """What each folder is compared with."""

    graph: LinkIndex
    daily_folder: str
    dated_notes: int
    newest_day: datetime.date


def guess_sessions_folder(graph: LinkIndex, notes: list[str]) -> Guess:
    """Rank the folders by their names, and by how many dated notes they hold and how recent."""
    daily = daily_notes(graph.root)
    folders = _folders(graph, notes, daily)
    today = datetime.date.today()
    logs = [folder for folder in folders if not _is_for_other_notes(folder.path, daily.folder)]
    past_days = (day for folder in logs for day in folder.days.values() if day <= today)
    newest = max(past_days, default=today)
    all_dated = {path for folder in folders for path in folder.days}
    vault = _Vault(graph, daily.folder, len(all_dated), newest)
    scored = {}
    for folder in folders:
        if weighed := _weigh(folder, vault):
            scored[folder.path] = weighed
    # A folder and the folders in it are one answer, so they must not make each other doubtful.
    rivals: list[str] = []
    for path in sorted(scored, key=lambda path: -scored[path][0]):
        if not any(_is_within(path, rival) or _is_within(rival, path) for rival in rivals):
            rivals.append(path)
    return choose((scored[path] for path in rivals), _ENOUGH)


def _is_within(path: str, folder: str) -> bool:
    return path.startswith(f"{folder}/")


def _folders(graph: LinkIndex, notes: list[str], daily: DailyNotes) -> list[_Folder]:
    """Give each note to its own folder, and to each folder above that is named for such notes."""
    dates = name_dates(notes)
    folders = {
        entry.name: _Folder(entry.name)
        for entry in graph.root.iterdir()
        if _is_only(words.SESSIONS, entry.name)
        and entry.is_dir()
        and not words.SET_ASIDE.is_in(entry.name)
        # An empty folder of the default name is one that an earlier `init` made.
        and entry.name != Settings.sessions
        and entry.name[0] != "."
    }
    owners: dict[str, list[str]] = {}
    for path in notes:
        if is_helper_note(path) or stem_of(path).lower() == "readme":
            continue
        parent = posixpath.dirname(path)
        if parent not in owners:
            owners[parent] = _owners(parent, daily.folder)
        for owner in owners[parent]:
            folder = folders.setdefault(owner, _Folder(owner))
            folder.notes.append(path)
            day = dates[path].day if path in dates else written_date(path.removeprefix(owner))
            day = daily.day_of(path) or day
            folder.dated_by_name += day is not None
            # Any note may have a `date` property, so that counts only in a folder of sessions.
            if not day and words.SESSIONS.is_in(folder.name):
                day = graph.notes[path].date
            if day:
                folder.days[path] = day
    # In `log/days/`, both names fit, and the notes belong in the inner folder.
    outer = {
        parent
        for folder in folders.values()
        if (parent := posixpath.dirname(folder.path)) in folders
        and _is_named(folder.name)
        and not words.SESSIONS.is_in(posixpath.basename(parent))
        and folders[parent].days == folder.days
    }
    return [folder for folder in folders.values() if folder.path not in outer]


def _is_named(name: str) -> bool:
    return words.SESSIONS.is_in(name) or words.JOURNALS.is_in(name)


def _without_periods(folder: str) -> str:
    while is_period_name(posixpath.basename(folder)):
        folder = posixpath.dirname(folder)
    return folder


def _owners(parent: str, daily: str) -> list[str]:
    """Return the folders that the notes in `parent` count for."""
    names = [name for name in _without_periods(parent).split("/") if name]
    owners = []
    for depth, name in enumerate(names, 1):
        path = "/".join(names[:depth])
        if _is_named(name) or path == daily or depth == len(names):
            owners.append(path)
    return owners


def _is_only(vocabulary: words.Vocabulary, name: str, more_words: int = 1) -> bool:
    """Tell whether a name is one of the words, with at most a few others as in `Work log`."""
    return vocabulary.is_in(name) and len(vocabulary.others_in(name)) <= more_words


def _weigh(folder: _Folder, vault: _Vault) -> tuple[float, Contender] | None:
    """Return a folder's score and its reason, or None if it is no candidate."""
    dated = len(folder.days)
    count = float(dated)
    if _is_only(words.SESSIONS, folder.name):
        if folder.depth == 0:  # The owner made it for this, even if it is still empty.
            count = max(dated, len(folder.notes) / 2, 1)
        elif dated < 2 or dated < len(folder.notes) / 10:
            return None
    elif dated < 2 or dated * 2 <= len(folder.notes):
        return None

    signs = _signs(folder, vault)
    score = (_ANY_DATED_NOTES + sum(signs.values())) * math.log2(1 + count)
    is_for_other_notes = _is_for_other_notes(folder.path, vault.daily_folder)
    if is_for_other_notes or _is_never_certain(folder, signs, vault):
        score = _ENOUGH * score / (_ENOUGH + score)  # This keeps the order, and stays below.
    # A log that a note at the top lists is the whole vault's, wherever it lies.
    if folder.depth and not (_is_named(folder.name) and _LISTED_AS_A_LOG in signs.values()):
        score *= _PER_LEVEL**folder.depth * min(dated / vault.dated_notes / _FULL_SHARE, 1)
    if is_for_other_notes:
        score /= 2
    reason = plural(dated, "dated note") if dated else plural(len(folder.notes), "note")
    if dated:
        newest = max(folder.days.values())
        score *= _freshness(newest, vault.newest_day)
        reason += f", the newest from {newest}"
    return score, Contender(folder.path, "; ".join([reason, *signs]))


def _is_never_certain(folder: _Folder, signs: dict[str, float], vault: _Vault) -> bool:
    """Tell whether a folder stays in doubt, whatever its score."""
    # A fitting name and one stray note do not outweigh dated notes that lie elsewhere.
    if len(folder.notes) == 1 and vault.dated_notes - len(folder.days) >= 2:
        return True
    # Clippings and reports have dates too.
    if max(signs.values(), default=0) <= _DATES_ALONE:
        return True
    if folder.depth > _MAX_DEPTH and folder.path != vault.daily_folder:
        return True
    # Pages on topics have a `date` property too, even those that were drawn from sessions.
    if folder.depth > 0 and folder.dated_by_name * 2 <= len(folder.days):
        return True
    if folder.path != vault.daily_folder and _is_log_of_something_else(folder.name):
        return True
    # A nested `logs/` with only subfolders in it tends to hold the output of programs.
    has_own_notes = any(_without_periods(posixpath.dirname(p)) == folder.path for p in folder.days)
    if folder.depth > 0 and not has_own_notes and not words.SESSIONS.is_in(folder.name):
        return True
    return are_clippings(vault.graph.root, list(folder.days))


def _is_log_of_something_else(name: str) -> bool:
    """Tell `Dream journal` or `copilot-conversations` from `Work log` or `Daily notes`."""
    if words.SESSIONS.is_in(name):
        return False
    qualifiers = (
        word
        for kind in (words.JOURNALS, words.CONVERSATIONS)
        if kind.is_in(name)
        for word in kind.others_in(name)
    )
    return not all(map(words.JOURNAL_QUALIFIERS.is_in, qualifiers))


def _is_for_other_notes(path: str, daily_folder: str) -> bool:
    """Tell whether a path is named for other dated notes. Obsidian's setting outranks a name."""
    return path != daily_folder and any(
        words.OTHER_DATED_NOTES.is_in(name) and not words.SESSIONS.is_in(name)
        for name in path.split("/")
    )


def _signs(folder: _Folder, vault: _Vault) -> dict[str, float]:
    """Return what speaks for a folder, in words, with the weight of each sign."""
    signs = {}
    stems = [stem_of(path) for path in folder.days]
    if _is_only(words.SESSIONS, folder.name, more_words=2):
        signs["named for sessions"] = _NAMED_FOR_SESSIONS
    elif _is_only(words.CONVERSATIONS, folder.name):
        signs["named for conversations"] = _NAMED_FOR_CONVERSATIONS
    elif _is_only(words.JOURNALS, folder.name, more_words=2):
        signs["named as a journal"] = _NAMED_AS_JOURNAL
    elif folder.name.lower() == "memory":  # Several agents keep their daily logs under this name.
        signs["named as an agent's log"] = _NAMED_AS_JOURNAL
    are_days = _is_most(sum(map(_is_only_a_date, stems)), stems)
    if are_days:
        signs["a note for each day"] = _DATES_ALONE
    elif _is_most(sum(map(words.SESSIONS.is_in, stems)), stems):
        signs["its notes are called sessions"] = _FILES_NAMED_FOR_SESSIONS
    if folder.path == vault.daily_folder:
        signs["Obsidian's folder for daily notes"] = _OBSIDIANS_DAILY_NOTES
    # A log's names start with the date, while a report on some subject ends with it.
    is_log = _is_most(sum(stem[:2].isdecimal() for stem in stems), stems)
    if is_log and folder.depth == 0 and len(stems) >= 0.8 * vault.dated_notes:
        signs["it has nearly all of the vault's dated notes"] = _DATES_ALONE
    if lister := _lister(vault.graph, folder):
        # Any folder may have a list of its own, so one at the vault's top says more.
        stands_out = bool(signs) or len(stems) * 3 >= vault.dated_notes
        is_kept_up = is_log and stands_out and not are_days and "/" not in lister
        signs[f"listed in {lister}"] = _LISTED_AS_A_LOG if is_kept_up else _LISTED
    return signs


def _is_most(count: int, stems: list[str]) -> bool:
    return count * 2 > len(stems)


def _is_only_a_date(stem: str) -> bool:
    return bool(re.fullmatch(r"(?:\d[\W_]*){6,8}(?:[A-Za-z]+day)?", stem))


def _lister(graph: LinkIndex, folder: _Folder) -> str | None:
    """Return the note that links to most of a folder's dated notes, if one does."""
    sources = (source for path in folder.days for source in graph.backlinks.get(path, ()))
    counts = Counter(source for source in sources if source not in folder.days)
    for source, count in counts.most_common(1):
        if count >= 2 and count * 2 >= len(folder.days):
            return source
    return None


def _freshness(newest: datetime.date, newest_in_vault: datetime.date) -> float:
    """Fall from 1 towards a quarter, as a folder is left unused while the vault goes on."""
    idle_days = max((newest_in_vault - newest).days, 0)
    return 0.25 + 0.75 * math.pow(0.5, idle_days / 45)
