"""The words by which headings in languages other than English announce a next step or a blocker.

Each entry is a pattern, which is searched for in a heading in lower case, with every digit and
punctuation mark turned into a space.
"""

from typing import NamedTuple


class Vocabulary(NamedTuple):
    names_the_step: str = ""  # "next steps"
    comes_next: str = ""  # "next session"
    is_left: str = ""  # "open items", "to do"
    is_likely_ahead: str = ""  # "how to resume", "priorities"
    may_be_ahead: str = ""  # "plan", "suggestions"
    is_background: str = ""  # "read first next time"
    blocks: str = ""  # "blockers"
    does_not_block: str = ""  # "non-blocking"
    is_done: str = ""  # "completed"
    is_past: str = ""  # "history"


LANGUAGES = {
    "Arabic": Vocabulary(
        names_the_step=r"(?:الخطوات|الخطوة|المهمة|المهام) (?:التالية|القادمة)",
        comes_next=r"التالية?|القادمة?|المطلوب الآن",
        is_left=r"المتبقي|المعلقة|الباقي",
        is_likely_ahead=r"المطلوب|المهام|الأولوي",
        blocks=r"عوائق|معوقات",
    ),
    "Catalan": Vocabulary(
        names_the_step=r"\b(?:propers?|pr[oò]xims?|següents?) pass?(?:os)?\b",
        comes_next=r"\bpropera\b|\bsegüents?\b",
        is_left=r"\bpendents?\b|\bper fer\b",
        is_likely_ahead=r"\bprioritats\b|\btasques\b",
    ),
    "Chinese": Vocabulary(
        names_the_step=r"下一步|下步|接下[来來]|第一[个個件](?:动作|動作|任[务務]|事)"
        r"|下[次一][^ ]{0,8}(?:任[务務]|要做|[开開]始|[优優]先|待[办辦])|立即[执執]行",
        comes_next=r"下一[个個阶階轮輪批窗]|下次|下[个個阶階轮輪]"
        r"|[后後][续續](?:工作|任[务務]|[计計][划劃畫]|步[骤驟]|事[项項]|建[议議]|[开開][发發])",
        is_left=r"待[办辦做完处處实實开開解跟修推续續]|未完[成]?|尚未|未[实實][现現]|未做|剩[余餘下]"
        r"|[遗遺]留|[还還](?:没|沒|要|需|差)|[后後][续續]|需要做|要做的",
        is_likely_ahead=r"[继繼][续續]|接手[后後]|接[续續]|[优優]先|[进進]行中|[当當]前任[务務]"
        r"|目前任[务務]|待[确確验驗优優]|新(?:[会會][话話]|[对對][话話]|窗口)|[执執]行[顺順]序",
        may_be_ahead=r"[计計规規][划劃畫]|建[议議]|任[务務]|路[线線][图圖]|未[来來]",
        is_background=r"[先必][读讀]|下一?[次位个個].*(?:[备備][注註]|[须須]知)",
        blocks=r"阻塞|阻[碍礙]|卡[点點住]",
        does_not_block=r"[非不]阻",
        is_done=r"已(?:完成|解[决決]|修[复復])|不要做",
        is_past=r"[历歷]史|[归歸][档檔]|已[过過][时時期]",
    ),
    "Czech and Slovak": Vocabulary(
        names_the_step=r"\b(?:další|ďalš\w+|příští) krok\w*|\b(?:co dál|čo ďalej)\b",
        comes_next=r"\bpříšt\w+",
        is_left=r"\bzbýv\w+|\bzostáva\w*|\búkoly\b|\búlohy\b|\botevřené (?:body|věci)",
        blocks=r"\bblokuj\w+",
    ),
    "Danish, Norwegian and Swedish": Vocabulary(
        names_the_step=r"\b(?:nästa|neste|næste) (?:steg|skrit+|skridt|trin)\b",
        # By itself, "neste" is also Portuguese for "in this".
        comes_next=r"\b(?:nästa|næste)\b|\bneste(?:$| (?:økt|sesjon|gang|oppgave\w*)\b)",
        is_left=r"\batt göra\b|\b(?:återstå|gjenstå|udestå|kvarstå|kvarvar)\w+|\bkvar\b",
        blocks=r"\bblokker\w+",
    ),
    "Dutch": Vocabulary(
        names_the_step=r"\b(?:volgende |vervolg)stap\w*",
        comes_next=r"\b(?:volgende |vervolg)(?:sessie|keer|fase)\b",
        is_left=r"\bopenstaand\w*|\bte doen\b|\bopen punten\b|\bnog (?:open|niet)\b",
        blocks=r"\bblokkades?\b|\bgeblokkeerd\b",
    ),
    "Estonian and Finnish": Vocabulary(
        comes_next=r"\bseuraav\w+|\bjärgmi[ns]\w+", is_left=r"\btekemättä\b|\bjäljellä\b"
    ),
    "French": Vocabulary(
        names_the_step=r"\bprochaines? (?:[ée]tape|action|t[âa]che)s?\b|\b[ée]tapes? suivantes?",
        comes_next=r"\bprochaine?s?\b|\bsuivante?s?\b|\bpar où\b|^(?:la )?suite$",
        is_left=r"\b[àa] faire\b|\bce qui (?:reste|manque)\b|\brestante?s?\b|\ben attente\b"
        r"|\breste [àa]\b|\b(?:points|chantiers|sujets) ouverts\b|\ben suspens\b",
        is_likely_ahead=r"\brepr(?:endre|ise)\b|\bpriorités?\b|\ben cours\b|\bà (?:traiter|finir)",
        may_be_ahead=r"\btâches\b|\bpistes\b",
        blocks=r"\bblo(?:quant|qué|queur|cage)\w*",
        does_not_block=r"\bnon bloqu",
        is_done=r"(?<!non )\b(?:terminé|résolu|réalisé)e?s?\b",
        is_past=r"\bhistorique\b",
    ),
    "German": Vocabulary(
        names_the_step=r"\bn(?:ä|ae?)chste[nr]? (?:\w+ )?(?:schritt|aufgabe)\w*|\bals nächstes\b",
        comes_next=r"\bn(?:ä|ae?)chste[nrs]?\b|\bweitermachen\b|\bwie (?:geht )?es weiter",
        is_left=r"\boffene?[nrs]?\b(?! fragen)|\bzu tun\b|\bausstehend\w*|\bwas (?:noch )?fehlt\b"
        r"|\bverbleibend\w*|\brestarbeit\w*",
        is_likely_ahead=r"\bpriorität\w*|\bin arbeit\b|\bwiedereinstieg\b|\baufgaben\b",
        may_be_ahead=r"\bempfehlung\w*|\bgeplant\w*|\bausblick\b",
        blocks=r"\bblockier\w+|\bblockaden?\b",
        does_not_block=r"\b(?:nicht|kein) block",
        is_done=r"(?<!nicht )\berledigt",
    ),
    "Greek": Vocabulary(comes_next=r"\bεπ[όο]μεν\w+", is_left=r"\bεκκρεμ\w+"),
    "Hebrew": Vocabulary(
        names_the_step=r"ה?צעד(?:ים)? הבא(?:ים)?\b",
        comes_next=r"\bהבא(?:ה|ים|ות)?\b|\bת?תחיל מכאן\b",
        is_left=r"\bה?פתוח(?:ה|ים|ות)?\b|\bנשאר|\bנותר|\bמשימות\b",
        blocks=r"\bחוס(?:ם|מים)\b|\bחסמים\b",
        does_not_block=r"\bלא חוס",
    ),
    "Hindi": Vocabulary(comes_next=r"अगल[ाेी]", is_left=r"बाकी|लंबित"),
    "Hungarian": Vocabulary(comes_next=r"\bkövetkező\b", is_left=r"\bteendő\w*|\bhátralévő\b"),
    "Indonesian and Malay": Vocabulary(
        names_the_step=r"\blangkah (?:selanjut|berikut|seterus)nya\b",
        comes_next=r"\b(?:selanjut|berikut|seterus)nya\b",
        is_left=r"\bbelum (?:selesai|dikerjakan)\b|\b(?:ter)?sisa\b|\b(?:perlu|harus) dilakukan",
        blocks=r"\b(?:kendala|hambatan)\b",
    ),
    "Italian": Vocabulary(
        names_the_step=r"\bprossim[aeio] (?:pass[io]|step|azion[ei])\b|\bprim[ao] (?:azione|passo)",
        comes_next=r"\bprossim[aeio]\b|\bri(?:prendere|partire)\b",
        is_left=r"\bda (?:fare|completare)\b|\bin sospeso\b|\bcosa (?:manca|resta)\b"
        r"|\b(?:punti|task) aperti\b|\brimanent[ei]\b",
        is_likely_ahead=r"\bpriorità|\bin corso\b",
        blocks=r"\bblocca(?:nt|t)\w+",
        does_not_block=r"\bnon blocc",
    ),
    "Japanese": Vocabulary(
        names_the_step=r"次の(?:ステップ|アクション|一手|作業|タスク)|次(?:に|回)?やる|ネクスト",
        comes_next=r"次の|次に|次回|次[やアスセタフ]",
        is_left=r"未[完了実対着]|残り|残(?:タスク|作業|課題|件|って)|やること|やるべき|今後|積み残し|宿題",
        is_likely_ahead=r"再開|優先(?:順位|度|事項|タスク)|進行中|作業中|続き|保留(?![项項])|依頼",
        may_be_ahead=r"予定|タスク|課題|ロードマップ",
        blocks=r"ブロッカー|ブロック中|詰まって",
        is_done=r"完了した|[応決了]済",
        is_past=r"履歴|過去",
    ),
    "Korean": Vocabulary(
        names_the_step=r"다음 ?(?:\w+ ){0,2}(?:단계|작업|할 ?일|액션|스텝)|바로 할",
        comes_next=r"다음(?![과은])|이어서",
        is_left=r"남은|남아 ?있|할 ?일|해야|후속|미완|미결|미구현|잔여|향후|앞으로",
        is_likely_ahead=r"재개|우선 ?순위|진행 ?중|대기|예정|새 세션",
        may_be_ahead=r"계획|태스크|과제|로드맵",
        blocks=r"블로커|막힌|차단 ?(?:요소|사항|요인)",
        is_done=r"(?<!미)완료[된한]|해결[된됨]",
        is_past=r"이력|이전 세션",
    ),
    "Persian": Vocabulary(comes_next=r"\bبعدی\b", is_left=r"باقی ?مانده"),
    "Polish": Vocabulary(
        names_the_step=r"\b(?:nast[ęe]pn\w+|kolejne?y?) (?:krok|zadan)\w*|\bco dalej\b",
        comes_next=r"\b(?:nast[ęe]pn|kolejn)\w+ sesj\w*",
        is_left=r"\bdo (?:zrobienia|naprawy|dokończenia)\b|\b(?:po|co )zosta[łl]\w+|\botwarte\b",
        is_likely_ahead=r"\bpriorytet\w*|\bw toku\b",
        blocks=r"\bbloker\w*|\bblokad[ay]\b",
    ),
    "Portuguese and Spanish": Vocabulary(
        names_the_step=r"\b(?:pr[oó]xim[oa]|siguiente)s? (?:pass?o|tare[af]|a[cç][cãõ])\w*"
        r"|\bqu[eé] sigue\b|\b(?:fazer agora|hacer ahora)\b",
        comes_next=r"\bpr[oó]xim[oa]s?\b|\bsiguientes?\b|\bretomar?\b|\ba seguir\b",
        is_left=r"\bpend[ieê]+n[tc](?:es?|ias?)\b|\bfaltan?\b|\b(?:por|a|qu[eé]) (?:hacer|fazer)\b"
        r"|\btaref?as?\b|\b(?:ações|acciones) recomendadas\b|\bem aberto\b|\bqu[eé] queda\b",
        is_likely_ahead=r"\bcontinuar\b|\bprioridades\b|\ben (?:curso|progreso)\b"
        r"|\bem andamento\b|\bpass?os de implementa",
        may_be_ahead=r"\bplano\b|\brecomenda\w+|\bfutur[oa]s?\b",
        blocks=r"\bbloque(?:[oi]|ad|ant)\w*",
        does_not_block=r"\b(?:no|não) bloque",
        is_done=r"(?<!no )(?<!não )\b(?:completad|concluíd|resuelt|resolvid)[oa]s?\b",
        is_past=r"\bhist[oó]ri(?:co|al)\b",
    ),
    "Romanian": Vocabulary(comes_next=r"\burm[ăa]to\w+", is_left=r"\bde f[ăa]cut\b|\brămas\w*"),
    "Russian and Ukrainian": Vocabulary(
        names_the_step=r"\b(?:следующ|наступн|ближайш|дальнейш)\w+ (?:шаг|крок|задач|действ)\w*"
        r"|\bчто (?:делать )?дальше\b",
        comes_next=r"\b(?:следующ|наступн)\w+|\bдальше\b|\bдалі\b|\bчто делать\b|\bс чего начать",
        is_left=r"\bосталось|\bоставш\w+|\bзапланирован\w*|\bзалишил\w+|\bне сделано\b"
        r"|\bнезаверш\w+|\bоткрытые (?:задачи|пункты)\b|\b(?:нужно|надо) с?делать|\bдоделать",
        is_likely_ahead=r"\bпродолж\w+|\bприоритет\w*|\bв работе\b|\bб[эе]клог\b|\bзадачи\b",
        may_be_ahead=r"\bпланы?\b|\bрекоменд\w+",
        blocks=r"\bблок(?:ер|иру)\w*",
        does_not_block=r"\bне ?блок",
        is_done=r"(?<!не )\b(?:сделано|выполнено|зроблено|закрыто)\b",
        is_past=r"\bистория\b|\bархив\b",
    ),
    "Serbian and Croatian": Vocabulary(
        comes_next=r"\bsl(?:j)?ede[ćc]\w+", is_left=r"\bpreostal\w+"
    ),
    "Thai": Vocabulary(
        names_the_step=r"(?:ขั้นตอน|งาน)(?:ถัดไป|ต่อไป)",
        comes_next=r"ถัดไป|ทำต่อ",
        is_left=r"ที่เหลือ|ค้าง|ต้องทำ|ยังไม่(?:ได้ทำ|เสร็จ)",
    ),
    "Turkish": Vocabulary(
        names_the_step=r"\b(?:sonraki|s[ıi]radaki) (?:ad[ıi]m|iş|görev)\w*",
        comes_next=r"\b(?:sonraki|s[ıi]radaki)\b",
        is_left=r"\byap[ıi]lacak\w*|\b(?:kalan|bekleyen)(?:l[ae]r)?\b|\baçık işler\b",
        blocks=r"\bengel(?:ler)?\b",
    ),
    "Vietnamese": Vocabulary(
        names_the_step=r"\b(?:bước|việc) (?:tiếp theo|kế tiếp)\b",
        comes_next=r"\b(?:tiếp theo|kế tiếp|làm tiếp|phiên sau)\b",
        is_left=r"\bcòn (?:lại|làm|thiếu|dở)\b|\bcần làm\b|\bchưa (?:làm|xong)\b|\btồn đọng\b",
        blocks=r"\b(?:bị|đang) chặn\b",
    ),
}
IN_ANY_LANGUAGE = Vocabulary(
    *("|".join(filter(None, patterns)) for patterns in zip(*LANGUAGES.values(), strict=True))
)
