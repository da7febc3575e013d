"""Words that turn up in requests to a coding agent, whatever the project and the subject."""

_WORDS = """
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
EVERYDAY_WORDS = _WORDS.split()
