import subprocess

import pytest

from tests.content.memory.story import INDEX, MIRROR, said
from tests.support import write
from tests.tokens import fake_token
from vaultkit import VaultkitError
from vaultkit.core.git.draft import digest
from vaultkit.core.secrets import detect


@pytest.fixture
def token():
    return fake_token()


def traces(agent, text):
    """Where it is, in git's objects and in every file but agent memory."""
    dump = ["git", "cat-file", "--batch-all-objects", "--batch"]
    places = {r: subprocess.check_output(dump, cwd=r) for r in (agent.root, agent.remote)}
    for path in agent.home.rglob("*"):
        if path.is_file() and not path.is_relative_to(agent.memory):
            places[path] = bytes(path) + path.read_bytes()
    return [place for place, data in places.items() if text.encode() in data]


def test_a_fact_with_a_secret_is_withheld_and_the_rest_is_copied(desk, laptop, mirrored, token):
    text = f"The token is {token}.\n"
    desk.learn(key=text, tea=text, fine="text\n")
    first, second = desk.sync(), desk.sync()
    assert (first.finished, second.finished, second.changed) == (False, True, ())
    assert "key.md was withheld" in said(second) and token not in said(first)
    assert (desk.copy("key"), desk.copy("tea"), desk.copy("fine")) == (None, "green\n", "text\n")
    assert desk.told() == [("mirror-withheld", "key.md"), ("mirror-withheld", "tea.md")]
    laptop.do("restore")
    assert "key.md" not in laptop.loads("MEMORY") and laptop.told("memory-dead-entry") == []

    desk.do("restore")
    assert "still loads" in said(desk.do("prune", "tea", reason="Old"))
    with pytest.raises(VaultkitError, match="secret"):
        desk.do("prune", "key", reason="Old")
    with pytest.raises(VaultkitError, match="secret"):
        desk.do("remember", "Key", type="user", body="In the keychain.", replaces="key")
    assert desk.loads("key") == desk.loads("tea") == text
    assert traces(desk, token) == traces(desk, digest(text.encode())) == []

    desk.learn(key="In the keychain.\n", tea="black\n")
    assert desk.sync().warnings == () and desk.told() == []


def test_a_secret_in_the_index_or_a_file_name_stays_out_of_the_record(desk, mirrored, token):
    desk.edit_index("about tea", f"use {token}")
    write(desk.memory, {f"{token}.md": "text\n"})
    result = desk.do("update", "Work", body="Done.")
    findings = desk.findings("mirror-withheld")
    assert not result.finished and len(findings) == 2
    assert token not in said(result) + repr(findings) and traces(desk, token) == []


def test_a_secret_typed_into_the_mirror_is_committed_by_no_command(desk, laptop, conflict, token):
    typed = {INDEX: f"{desk.copy('MEMORY')}Use {token}\n", f"{MIRROR}/tea.md": f"Use {token}\n"}
    desk.write(typed)
    desk.do("restore")
    with pytest.raises(VaultkitError, match="secret"):
        desk.do("resolve", "tea", "laptop")
    with pytest.raises(VaultkitError, match="secret"):
        desk.do("prune", "tea", reason="Old")
    assert sorted(traces(desk, token)) == sorted(desk.root / path for path in typed)


def test_only_changed_files_are_scanned(desk, mirrored, monkeypatch):
    scanned, scan = [], detect.find_secrets
    detect._scanned.cache_clear()
    monkeypatch.setattr(detect, "find_secrets", lambda data: scanned.append(data) or scan(data))
    desk.learn(tea="black\n")
    desk.sync()
    desk.sync()
    assert [data for data in scanned if isinstance(data, bytes)] == [b"black\n"]
