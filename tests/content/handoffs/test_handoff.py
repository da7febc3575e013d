import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.content.handoffs.scene import (
    FIELDS,
    OPTIONS,
    TODAY,
    commit,
    hand_off,
    killed_at,
    make_project,
    names_in,
)
from tests.support import cli, git, snapshot, state_in, write
from vaultkit import VaultkitError
from vaultkit.content.handoffs.fields import parse_fields, render_note, tidy
from vaultkit.content.handoffs.layout import create_missing, skeleton

pytestmark = pytest.mark.usefixtures("shop", "drive")


def test_git_and_the_agent_each_supply_their_fields(vault, shop, drive, home):
    git(shop, "remote", "set-url", "origin", "https://me:hunter2@example.invalid/acme/shop.git?t=x")
    git(shop, "switch", "-c", "fix/tax")
    head = commit(shop, {"tax.py": "1"})
    write(shop, {"new file.py": "2"})
    result = hand_off(vault, ran=[f"pytest {shop}/tests"], body="## Next\nA dead end: rounding.")
    assert result.path == drive / "05_handoffs" / f"{TODAY}-claude-fix-checkout.md"
    assert (result.parked, result.finished, result.warnings) == (False, True, ())
    note = parse_fields(result.path.read_bytes())
    assert note.fields == {
        "date": str(TODAY),
        "project": "shop",
        "repo": "~/code/shop",
        "remote": "https://example.invalid/acme/shop.git",
        "branch": "fix/tax",
        "commit": head,
        "changed": f"Since {git(shop, 'rev-parse', 'main')[:10]}, committed or not:\n"
        "- `new file.py`\n- `tax.py`",
        "ran": "- `pytest ~/code/shop/tests`",
        **{key: FIELDS[key] for key in ("status", "next", "blockers", "verified")},
    }
    assert note.rest == "## Next\nA dead end: rounding."
    assert str(home) not in note.text


def test_since_and_changed_correct_the_list(vault, shop):
    commit(shop, {"one.py": ""})
    commit(shop, {"two.py": ""})

    def changed(**options):
        return parse_fields(hand_off(vault, **options).path.read_bytes()).get("changed")

    assert changed() == "In the last commit:\n- `two.py`"
    assert changed(since="HEAD~2").endswith(":\n- `one.py`\n- `two.py`")
    write(shop, {"theirs.py": ""})
    assert changed(changed=[str(shop / "one.py")]) == "As named by the agent:\n- `one.py`"
    with pytest.raises(VaultkitError, match="--since '--all' is not a commit"):
        changed(since="--all")


@pytest.mark.parametrize("field", ["agent", "status", "next", "blockers", "ran"])
def test_a_missing_field_is_refused_by_name(vault, drive, field):
    with pytest.raises(VaultkitError) as refusal:
        hand_off(vault, **{field: " "})
    assert refusal.value.message == f"Missing or empty: --{field}."
    assert snapshot(drive) == {}


def test_missing_verification_is_labelled(vault):
    assert "## Verified\n\nunchecked\n" in hand_off(vault, verified=None).path.read_text()


def test_outside_a_repository_it_needs_a_project(vault, home):
    with pytest.raises(VaultkitError, match="repo and branch"):
        hand_off(vault, repo=home)
    hand_off(vault, repo=home, project="Taxes")
    assert FIELDS["next"] in vault.brief(project="taxes").text


def test_a_repository_without_commits_or_a_branch(vault, shop, home):
    git(home, "init", "empty")
    assert "branch: main" in hand_off(vault, repo=home / "empty").path.read_text()
    git(shop, "switch", "--detach")
    assert "branch: (detached)" in hand_off(vault).path.read_text()
    assert vault.brief().warnings == ()


@pytest.mark.parametrize(
    ("agent", "task", "name"),
    [
        ("Claude Code", "Fix it", "claude-acme-fix-it"),
        ("codex", "Fix it", "codex-fix-it-handoff"),
        ("Codex", "Fix it handoff", "codex-fix-it-handoff"),
        ("../Gemini", "../../a/b: c?", "gemini-a-b-c"),
        ("gemini", "数据库迁移", "gemini-数据库迁移"),
    ],
)
def test_names(vault, drive, agent, task, name):
    write(vault.path, {"vaultkit.toml": 'handoff_tag = "acme"\n'})
    assert hand_off(vault, task, agent=agent).path == drive / f"05_handoffs/{TODAY}-{name}.md"


def test_it_never_overwrites_and_never_repeats(vault, drive):
    first = hand_off(vault).path
    text = first.read_bytes()
    assert hand_off(vault).path == first
    assert hand_off(vault, next="Then this").path.name == f"{first.stem}-2.md"
    assert first.read_bytes() == text
    assert "Next: Then this" in vault.brief().text
    hand_off(vault)
    assert f"Next: {FIELDS['next']}" in vault.brief().text


def test_eight_writers_with_one_name(vault, drive):
    with ThreadPoolExecutor(8) as pool:
        paths = list(pool.map(lambda n: hand_off(vault, next=f"Step {n}").path, range(8)))
    assert [parse_fields(p.read_bytes()).get("next") for p in paths] == [
        f"Step {n}" for n in range(8)
    ]
    assert len(names_in(drive / "05_handoffs")) == 8


def test_a_write_that_does_not_read_back_is_no_success(vault, monkeypatch):
    from vaultkit.content.handoffs import drive as module

    real = module.write_new
    monkeypatch.setattr(
        module, "write_new", lambda path, data: real(path, b"" if "05_" in str(path) else data)
    )
    result = hand_off(vault)
    assert result.parked
    assert "did not read back" in result.warnings[0]
    assert FIELDS["next"] in result.path.read_text()


def test_a_secret_is_refused_and_stored_nowhere(vault, home):
    token = "ghp_" + "R7x2KqLm9ZpT4vWb8NcY3dFh6JsA1eUo5GiX"
    before = snapshot(home)
    with pytest.raises(VaultkitError) as refusal:
        hand_off(vault, ran=[f"GH_TOKEN={token} gh pr list"])
    assert "ran, line 1" in refusal.value.message
    assert token not in str(refusal.value)
    assert snapshot(home) == before


def test_a_dry_run_writes_nothing(vault, home):
    before = snapshot(home)
    planned = hand_off(vault, dry_run=True).path
    assert snapshot(home) == before
    assert hand_off(vault).path == planned


def test_the_command(vault, drive):
    ran = cli("handoff", "Fix", *OPTIONS, "--json")
    assert (ran.code, ran.json["parked"]) == (0, False)
    assert ran.json["path"] == str(drive / f"05_handoffs/{TODAY}-claude-fix.md")
    ran = cli("handoff", "Fix", "--agent", "codex", "--next", "x")
    assert ran.code == 2
    assert "--status, --blockers, --ran" in ran.err


@pytest.mark.needs("posix")
def test_a_kill_at_any_step_leaves_no_half_file_and_no_duplicate(vault, drive, home):
    parked = state_in(home) / "parked"
    fields = {"status": "Fixed", "next": "Ship", "blockers": "none", "ran": "make", "verified": ""}
    for step in count():
        earlier = f"{TODAY}-codex-earlier-{step}-handoff.md"
        write(parked, {earlier: "---\ntype: handoff\n---\nNext: x\n"})
        code = subprocess.run(killed_at(step, "handoff", f"t{step}", *OPTIONS)).returncode
        for path in (drive / "05_handoffs").glob("*-claude-*"):
            assert path.read_text().endswith("`README.md`\n")
        hand_off(vault, f"t{step}", **fields)
        assert len(names_in(drive / "05_handoffs")) == 2 * (step + 1)
        assert names_in(parked) == []
        if code == 0:
            break
    assert step >= 8


@given(st.lists(st.sampled_from(["## Next", "## Notes", "\\## x", "```", "a", "\n", "---", " "])))
def test_any_text_reads_back_as_its_own_field(pieces):
    text = "".join(pieces)
    sections = {"Status": text, "Next": "real", "Notes": text}
    note = parse_fields(render_note("handoff", {}, "No: 1", sections).encode())
    assert (note.get("status"), note.get("next"), note.rest) == (tidy(text), "real", tidy(text))


def test_a_linked_worktree_belongs_to_its_project(vault, shop, home):
    git(shop, "remote", "remove", "origin")
    git(shop, "worktree", "add", home / "scratch")
    make_project(home / "blog")
    hand_off(vault, repo=home / "scratch")
    assert vault.brief().found
    assert not vault.brief(repo=home / "blog").found


def test_create_missing_adds_only_what_is_missing(drive, home):
    write(drive, {"agents.md": "mine"})
    expected = [path for path in skeleton() if path not in ("AGENTS.md", "05_handoffs/README.md")]
    assert create_missing(drive, dry_run=True) == expected
    assert snapshot(drive) == {"agents.md": b"mine"}
    assert create_missing(drive, dry_run=False) == expected
    assert sorted(snapshot(drive)) == sorted([*expected, "agents.md"])
    assert create_missing(drive, dry_run=False) == []
    with pytest.raises(VaultkitError, match="never creates a missing mount"):
        create_missing(home / "unmounted" / "continuity", dry_run=False)
    assert not (home / "unmounted").exists()


def test_init_takes_no_tag_from_the_names_of_handoffs(vault, drive):
    write(drive, {f"05_handoffs/2026-01-05-claude-tidy-{task}.md": "" for task in ("tax", "cart")})
    assert cli("init", vault.path, "--continuity", drive).code == 0
    assert hand_off(vault).path.name == f"{TODAY}-claude-fix-checkout.md"


def test_a_since_that_has_no_effect_is_named(vault):
    result = hand_off(vault, since="HEAD", changed=["README.md"])
    assert result.warnings == ("--since was not used: --changed gives the whole list.",)
