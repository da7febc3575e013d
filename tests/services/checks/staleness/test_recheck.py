import pytest

from tests.services.checks.staleness.scene import day
from tests.support import cli, write
from tests.tokens import fake_token
from vaultkit import Vault, VaultkitError
from vaultkit.content.memory.fact import fact_fields
from vaultkit.services.checks.fixes.mends import with_properties

REVIEW = "needs-review"
SAID = "Rounding happens in `src/cart.py`. The deploy is green.\n"


def test_a_recheck_clears_the_finding_until_the_code_changes_again(shop, home):
    shop.remember(50, SAID)
    shop.commit(0, "Rewrite", {"src/cart.py": "pass\n"})
    assert len(shop.check(REVIEW).findings) == 1
    ran = cli("recheck", "fact", "--verified", "read: cart.py", "--json", cwd=shop.root)
    assert ran.json["path"] == f"~/{shop.memory.relative_to(home).as_posix()}/fact.md"
    fields = fact_fields(shop.fact())
    assert (fields["verified"], fields["rechecked"]) == ("read: cart.py", day(0))
    assert shop.fact().endswith(f"---\n{SAID}")
    shop.commit(0, "Elsewhere", {"src/app.py": "pass\n"})
    assert shop.check(REVIEW).findings == ()
    shop.commit(0, "Again", {"src/cart.py": "pass\npass\n"})
    assert len(shop.check(REVIEW).findings) == 1


def test_a_recheck_does_not_clear_what_git_proves(shop):
    shop.remember(50, SAID)
    shop.commit(10, "Drop the cart", {"src/cart.py": None})
    result = Vault.recheck_repo(shop.root, "fact.md", verified="glanced")
    assert "src/cart.py" in result.warnings[0]
    assert result.path == shop.check().findings[0].path and result.path.startswith("~/")
    assert shop.targets() == ["src/cart.py"]


def test_a_mirrored_fact_is_found_from_anywhere_and_pushed(vault, shop):
    shop.remember(50, SAID)
    vault.do("sync")
    (item,) = vault.do("check", REVIEW)
    vault.do("recheck", item.path, verified="asked the server", dry_run=True)
    assert shop.fact() == SAID
    assert vault.do("recheck", "fact", verified="asked the server").pushed
    assert vault.pushed(item.path) + "\n" == shop.fact() != SAID
    assert [f for f in vault.do("check") if f.code == REVIEW or f.severity != "info"] == []


def test_what_is_refused(shop):
    shop.remember(50, {"fact.md": SAID, "MEMORY.md": "- [Fact](fact.md)\n"})
    write(shop.root, {"AGENTS.md": SAID})
    token = fake_token()
    attempts = [("fact", " "), ("fact", token), ("none", "x"), ("MEMORY", "x"), ("AGENTS.md", "x")]
    for note, how in attempts:
        with pytest.raises(VaultkitError):
            Vault.recheck_repo(shop.root, note, verified=how)
    assert shop.fact() == SAID


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Body", "---\nverified: now\n---\nBody"),
        (
            "---\r\nat: 12:30 # noon\r\n---\r\nB",
            "---\r\nat: 12:30 # noon\r\nverified: now\r\n---\r\nB",
        ),
        ("---\nverified: >\n  long\n  ago\nx: No\n---\n", "---\nverified: now\nx: No\n---\n"),
        (
            "---\nmetadata:\n    type: user\nname: a\n---\n",
            "---\nmetadata:\n    type: user\n    verified: now\nname: a\n---\n",
        ),
        ("---\ndescription: a: b\n---\n", "---\ndescription: a: b\nverified: now\n---\n"),
    ],
)
def test_only_the_lines_of_the_property_change(before, after):
    assert with_properties("a.md", before.encode(), {"verified": "now"}) == after.encode()


def test_properties_that_an_added_line_would_break_are_refused():
    with pytest.raises(VaultkitError):
        with_properties("a.md", b"---\n{name: a}\n---\n", {"verified": "now"})
