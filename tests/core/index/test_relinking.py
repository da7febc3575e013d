import pytest

from vaultkit.content.memory.entry_lines import with_renamed_entry
from vaultkit.core.index.relinking import Rename, relink
from vaultkit.core.index.resolve import Resolver

NEW = "c/d/Né (w).md"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "![[Öld#Plan|label]] `![[Öld#Plan|label]]`",
            "![[Né (w)#Plan|label]] `![[Öld#Plan|label]]`",
        ),
        ("| [[b/Öld.md\\|x]] |\r\n", "| [[d/Né (w).md\\|x]] |\r\n"),
        ("[[a/b/Öld]] [[/a/b/Öld]]", "[[c/d/Né (w)]] [[/c/d/Né (w)]]"),
        ('[Öld](b/Öld.md#p "t")', '[Öld](../c/d/Né%20%28w%29.md#p "t")'),
        ("[x](a/b/%C3%96ld.md)", "[x](c/d/N%C3%A9%20%28w%29.md)"),
        ("[x](<./b/Öld.md#p q>)", "[x](<../c/d/Né (w).md#p q>)"),
    ],
)
def test_a_link_keeps_its_style(before, after):
    rename = Rename("a/b/Öld.md", NEW)
    assert relink(before.encode(), "a/Index.md", lambda _: rename).decode() == after


def test_a_link_must_open_the_new_file_and_no_other():
    def moved(new, *others):
        return relink(b"[[a]]", "I.md", lambda _: Rename("a.md", new), Resolver([new, *others]))

    assert moved("long/b.md", "x/b.md") == b"[[long/b]]"
    assert moved("b#1.md") == moved("b|c.md") == b"[[a]]"


def test_a_renamed_facts_entries_follow_and_its_mentions_in_prose_stay():
    index = "- [T]({}.md) — x\n- [[{}|t]]\n- {}.md — x\nRead tea.md first.\n"
    renamed = with_renamed_entry(index.format(*["tea"] * 3).encode(), "tea.md", "old/my tea.md")
    assert renamed.decode() == index.format("old/my%20tea", "old/my tea", "old/my tea")
