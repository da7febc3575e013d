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
    if word.endswith("ing"):
        stem = word.removesuffix("ing")
        bases = [stem, f"{stem}e", stem[:-1]]  # as in "buying", "making" and "running"
    else:
        bases = [word, word.removesuffix("s")]
    for base in bases:
        if base in _FORMS:
            return sorted({word, *_FORMS[base]})
    return [word]
