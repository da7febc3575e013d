"""What people call their sessions, journals and maps, in the common languages."""

import re
import unicodedata


class Vocabulary:
    """Words for one thing. They match whatever their case, accents and numbering."""

    def __init__(self, words: str) -> None:
        self._words = set(words_of(words))
        # Chinese, Japanese and Korean names have no spaces, so these match inside a word.
        self._unspaced = [word for word in self._words if word[0] >= "\u1100"]

    def is_in(self, name: str) -> bool:
        """Tell whether a name has one of the words."""
        return any(map(self._has, words_of(name)))

    def others_in(self, name: str) -> list[str]:
        """Return the words of a name that are not in this vocabulary."""
        return [word for word in words_of(name) if not self._has(word)]

    def _has(self, word: str) -> bool:
        return word in self._words or any(part in word for part in self._unspaced)


def words_of(name: str) -> list[str]:
    """Split a name into lower-case words with no accents, leaving out numbers and symbols."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    letters = unicodedata.normalize("NFKD", spaced.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.findall(r"[^\W\d_]+", plain)


def _with_plurals(words: str) -> Vocabulary:
    """Return a vocabulary that also has each word with an `s`. Other plurals must be listed."""
    return Vocabulary(" ".join(f"{word} {word}s" for word in words.split()))


SESSIONS = _with_plurals(
    "session sessão sessões sesión sesiones sitzung sitzungen séance sessione sessioni sessie "
    "sessioner sesja sesje sesi oturum oturumlar сессия сессии сесії сеансы 会话 會話 セッション "
    "세션 worklog devlog 工作日志 工作记录 作業ログ"
)
CONVERSATIONS = _with_plurals(
    "conversation chats conversas conversaciones gespräche conversazioni диалоги "
    "对话 對話 会話 대화"
)
JOURNALS = _with_plurals(
    "log logbook journal journaling diary diaries daily dailies dailynote days diário diária "
    "diari bitácora registro tagebuch tagebücher logbuch logbücher protokoll protokolle täglich "
    "tägliche journaux quotidien quotidienne giornale giornaliero giornaliere dagboek dagboeken "
    "dagelijks dagelijkse logboek logboeken dagbok dagbog päiväkirja dziennik dzienniki deník "
    "napló jurnal günlük günlükler harian дневник дневники журнал журналы логи ежедневные "
    "ежедневник щоденник щоденники 日记 日記 日志 日誌 每日 毎日 日次 日报 日報 デイリー ログ "
    "일지 일기 일일 매일 데일리"
)
# Words that leave a journal the record of its owner's days and work.
JOURNAL_QUALIFIERS = _with_plurals(
    "note nota notiz notizen notitie notatki заметки 笔记 筆記 ノート メモ 노트 메모 entry entries "
    "book page work working dev development engineering project activity progress agent ai "
    "claude codex my personal day periodic calendar and de do del trabajo trabalho travail arbeit "
    "рабочий 工作 作業 업무 작업 개발"
)
# Folders whose notes are no longer in use, or never were notes.
SET_ASIDE = _with_plurals(
    "archive archived archiv archivo archivados arquivo arquivados archivio archief archiwum "
    "архив 归档 存档 アーカイブ 아카이브 trash backup legacy template plantillas modelos modèles "
    "vorlagen шаблоны 模板 テンプレート 템플릿 example fixtures skills modules"
)
# Dated notes that are not a record of work.
OTHER_DATED_NOTES = _with_plurals(
    "handoff continuity decision decisões decisiones adr inbox clippings articles posts blog news "
    "raw plans specs reports relatórios research meetings reuniões reuniones weekly monthly "
    "reviews money finance invoices receipts health workouts recipes papers briefs briefings "
    "digests newsletters feeds trending"
)
MAPS = Vocabulary(
    "index indexes índice indeks home homepage moc mocs map maps mapa karte carte mappa atlas "
    "start startseite início accueil sommaire inhalt inhaltsverzeichnis übersicht toc contents "
    "dashboard hub главная индекс карта оглавление головна 索引 首页 首頁 主页 目录 总览 "
    "ホーム 目次 インデックス 홈 인덱스 목차"
)
# Any folder may have an index, while a home page is the whole vault's.
HOME_PAGES = Vocabulary(
    "home homepage startseite início accueil главная головна 首页 首頁 主页 ホーム 홈"
)
# A vault that has an index or a home page may well have one of these beside it.
LESSER_MAPS = Vocabulary("dashboard hub moc mocs map maps mapa atlas")
# Words that widen a map's name to the whole vault.
WHOLE_VAULT = Vocabulary(
    "vault master main global root central principal geral general maestro mestre wiki brain "
    "cérebro"
)
FILLERS = Vocabulary(
    "here page content of the my meu mi de do del knowledge base notes second segundo"
)
# Folders in which a vault's own map is kept.
MAP_FOLDERS = Vocabulary(
    "meta system sistema context core overview navigation docs wiki vault brain"
)
