"""What search knows of English beyond Porter's stemmer. Other languages match word for word."""

_COMMON = """
    a about after again all also am an and any are as at be because been before being between both
    but by can could d did didn do does doesn doing don done down during each for from further had
    has have having he her here hers herself him himself his how i if in into is isn it its itself
    just kind kinds likely ll m many may me might more most much must my myself no nor not of off on
    once only or other our ours out over own re s same shall she should so some such t than that the
    their theirs them themselves then there these they this those through to too type types under
    until up us ve very was wasn we were what when where whether which while who whom whose why will
    with would you your yours
"""
STOP_WORDS = frozenset(_COMMON.split())
# Words that turn up in requests to a coding agent, whatever the project and the subject.
_EVERYDAY = """
    able actually add ahead allow almost already always another answer anything app application
    apply approach ask available avoid away back bad base basic behave best better big bit block
    bottom break broken bug build bump call case cause change check choose class clean clear close
    code come command comment commit complete config continue copy correct count create current
    data date day default define delete describe design detail diff different directory display doc
    document draft drop easy edit else empty end enough error even ever every everything exact
    example exist expect explain export fail far fast feature field file fill find fine finish first
    fix folder follow form format full function general generate get give go good got great handle
    happen hard help high hit idea implement import improve include info input inside install
    instead issue item job keep key kind know large last late later latest leave left less let level
    like line link list little load local long look lot low main major make match maybe mean message
    method mind miss mode model module move name need never new next nice nothing now number object
    ok okay old one open option order output package page part pass path people person pick place
    plan play please point possible problem process project proper pull push put question quick read
    readme real really reason remain remove rename replace repo repository request result return
    review right run save say script second see seem send set setting setup short show side simple
    since size slow small something soon sort source split start state status step still stop store
    stuff sure switch system table take tell test text thank thing think though three time today
    tool top try turn two undo unused update upgrade use user value variable version view wait want
    way week well whatever whole without word work write wrong yes yet
"""
_EVERYDAY_WORDS = frozenset(_EVERYDAY.split())
# Forms that no suffix rule joins. Those that are also another common word are left out.
_IRREGULAR = """
    become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought
    catch/caught choose/chose/chosen come/came deal/dealt dig/dug draw/drew/drawn drink/drank/drunk
    drive/drove/driven eat/ate/eaten fall/fell/fallen feed/fed feel/felt fight/fought find/found
    fly/flew/flown forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given
    go/goes/went/gone grow/grew/grown hang/hung hear/heard hide/hid/hidden hold/held keep/kept
    know/knew/known lead/led learn/learnt leave/left lend/lent lose/lost make/made mean/meant
    meet/met pay/paid rebuild/rebuilt rewrite/rewrote/rewritten ride/rode/ridden run/ran say/said
    see/saw/seen seek/sought sell/sold send/sent shoot/shot show/shown sing/sang/sung sit/sat
    sleep/slept speak/spoke/spoken spend/spent stand/stood steal/stole/stolen stick/stuck
    swim/swam/swum take/took/taken teach/taught tell/told think/thought throw/threw/thrown
    understand/understood wake/woke/woken wear/wore/worn win/won write/wrote/written
    analysis/analyses child/children criterion/criteria foot/feet index/indices knife/knives
    life/lives man/men matrix/matrices mouse/mice person/people shelf/shelves tooth/teeth
    wife/wives woman/women
"""
_FORMS = {form: group.split("/") for group in _IRREGULAR.split() for form in group.split("/")}


def forms_of(word: str) -> list[str]:
    """Return the word and its irregular forms: "buying" gives "buy" and "bought" too."""
    for base in _bases(word, "ing") or [word, word.removesuffix("s")]:
        if base in _FORMS:
            return sorted({word, *_FORMS[base]})
    return [word]


def is_everyday(word: str) -> bool:
    """Say whether a word, in any regular form, is too usual in a prompt to show its subject."""
    bases = (base for ending in ("s", "es", "ed", "ing") for base in _bases(word, ending))
    return not _EVERYDAY_WORDS.isdisjoint((word, *bases))


def _bases(word: str, ending: str) -> list[str]:
    """Return what a word with this ending may come from, as in "buying", "making" and "running"."""
    stem = word.removesuffix(ending)
    if stem == word:
        return []
    return [stem, f"{stem}e", stem[:-1]] if ending in ("ed", "ing") else [stem]
