"""A rule is one module, and `run` gives every caller the same answer."""

import subprocess
import sys
import threading
import time
from importlib import import_module
from unittest.mock import Mock

import pytest

from tests.content.handoffs.scene import commit, make_project
from tests.support import git, write
from vaultkit import Vault
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.git.runner import GitError
from vaultkit.front.agents import fact_doubts
from vaultkit.services import checks
from vaultkit.services.checks import rules
from vaultkit.services.checks.finding import registry
from vaultkit.services.checks.scope import CheckScope

RULE = """
from vaultkit.services.checks.finding import Rule, check, finding


@check(Rule("todo", "warning", "Facts with work left in them", scope="notes"))
def todos(scope):
    for fact in scope.standing.facts:
        if "TODO" in fact.text:
            yield finding("todo", fact.path, "It has a TODO.", "Finish the fact.")
    then()


def then():
    pass
"""


@pytest.fixture
def new_rule(tmp_path, monkeypatch):
    """Add one module to the rules, and change nothing else."""
    folder = write(tmp_path / "rules", {"a_todo.py": RULE})
    monkeypatch.setattr(rules, "__path__", [*rules.__path__, str(folder)])
    registry.cache_clear()
    yield import_module(f"{rules.__name__}.a_todo")
    registry.cache_clear()
    del sys.modules[rules.a_todo.__name__], rules.a_todo


@pytest.fixture
def shop(home, monkeypatch):
    root = make_project(home / "code/shop")
    monkeypatch.chdir(root)
    return root


def remember(project, text):
    write(memory_folder(project), {"MEMORY.md": "- [Fact](fact.md)\n", "fact.md": text})
    return memory_folder(project) / "fact.md"


def test_a_new_rule_reaches_every_caller(desk, shop, new_rule):
    fact = remember(shop, "Wombat prices: TODO.\n")
    Vault.init(desk.root, memory=[shop])
    vault = Vault(desk.root)
    vault.sync()

    (found,) = vault.check("todo")
    assert found.title == "Facts with work left in them"  # the plugin's heading
    assert found in vault.check().findings
    assert found in vault.check(repo=shop).findings
    assert "todo" in [item.code for item in Vault.check_repo(shop)]
    assert "It has a TODO." in vault.brief().text
    assert fact_doubts.prepare(str(desk.root), str(fact)) == {str(fact): ["It has a TODO."]}
    assert vault.search("wombat")[0].stale == "It has a TODO."
    assert [one.findings for one in vault.overview().projects] == [(found,)]
    assert "1 todo" in vault.report().text

    vault.dismiss("todo", found.path, push=False)
    assert vault.check("todo").dismissed == 1
    assert "It has a TODO." not in vault.brief().text
    assert fact_doubts.prepare(str(desk.root), str(fact)) == {str(fact): []}
    assert vault.search("wombat")[0].stale is None
    assert vault.overview().projects == ()


def test_a_rule_that_hangs_is_named_and_hides_no_finding(shop, new_rule, monkeypatch):
    fact = remember(shop, "---\nexpires: 2020-01-31\n---\nTODO\n")
    released = threading.Event()
    monkeypatch.setattr(new_rule, "then", released.wait)
    try:
        scope = CheckScope.of_notes(None, [fact], shop)
        result = checks.run(scope, {"todo", "expired"}, time.monotonic())
    finally:
        released.set()
    assert [item.code for item in result] == ["expired", "todo"]
    assert result.warnings == ("Not checked: todo. It took too long. Run `vaultkit check`.",)


@pytest.mark.parametrize(
    "error", [GitError("bad object"), VaultkitError("bad-file", "A bad object.", "Restore it.")]
)
def test_a_rule_that_fails_is_a_finding_when_strict(shop, new_rule, monkeypatch, error):
    fact = remember(shop, "All is well.\n")
    monkeypatch.setattr(new_rule, "then", Mock(side_effect=error))
    lenient, strict = (
        checks.run(CheckScope.of_notes(None, [fact], shop), {"todo"}, strict=strict)
        for strict in (False, True)
    )
    (found,) = strict
    assert (found.code, strict.ok, strict.warnings) == ("not-checked", False, ())
    assert found.message.startswith("Not checked: todo.") and "bad object" in found.message
    assert (lenient.findings, lenient.warnings) == ((), (f"{found.message} {found.fix}",))


def test_with_no_time_for_git_a_fact_is_not_called_clean(shop):
    commit(shop, {"src/cart.py": "", "src/tax.py": ""})
    fact = str(remember(shop, "Totals are in `src/cart.py`.\n"))
    assert "Not checked" in str(fact_doubts.prepare("", fact, ask_git=False))
    assert fact_doubts.prepare("", fact) == {fact: []}
    git(shop, "rm", "src/cart.py")
    git(shop, "commit", "-m", "Drop the cart")
    assert "Not checked" in str(fact_doubts.prepare("", fact, ask_git=False))


def test_search_and_the_hook_warn_of_what_check_does(desk, shop):
    fact = remember(shop, "Wombat fixtures are in `~/fixtures/gone`.\n")
    vault = Vault(desk.root)
    (found,) = vault.check("dead-path", repo=shop)
    assert vault.search("wombat")[0].stale == found.message
    assert found.message in fact_doubts.prepare(str(desk.root), str(fact))[str(fact)][0]


def test_an_outdated_copy_is_marked_and_its_source_is_not(desk, shop):
    remember(shop, "Wombat prices are in euros.\n")
    Vault.init(desk.root, memory=[shop])
    vault = Vault(desk.root)
    vault.sync()
    remember(shop, "Wombat prices are in cents.\n")
    marks = {hit.origin: hit.stale for hit in vault.search("wombat")}
    assert marks == {"memory": None, "vault": "Its source has changed, so this copy is outdated."}


def test_only_the_rules_that_run_are_imported():
    program = (
        "import sys; from vaultkit.services.checks.finding import registry\n"
        "print(len(registry().rules), any('.rules.' in name for name in sys.modules))"
    )
    command = [sys.executable, "-c", program]
    *_, warm = (subprocess.run(command, capture_output=True, text=True) for _ in range(2))
    assert warm.stdout.split() == [str(len(registry().rules)), "False"]


def test_run_is_imported_on_its_first_use():
    program = (
        "import sys; from vaultkit.services import checks\n"
        "print(any('.checks.' in name for name in sys.modules), checks.run.__name__)"
    )
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stdout.split() == ["False", "run"]
