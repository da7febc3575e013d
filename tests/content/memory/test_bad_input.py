"""Each gives a finding or a clear message; the rest is mirrored, and nothing is deleted."""

import json
import os
import threading

import pytest

from tests.content.memory.story import INDEX, MIRROR, assert_settled, said
from tests.support import snapshot, write
from vaultkit import VaultkitError
from vaultkit.content.memory import folder
from vaultkit.content.memory.layout import mirror_folder
from vaultkit.core.base.config import Settings
from vaultkit.core.base.machine import cache_folder, load_machine
from vaultkit.core.consent.choices import Accepted, change_consent
from vaultkit.core.projects.project import Project


@pytest.mark.needs("any_name")
def test_odd_facts_are_copied_and_restored_byte_for_byte(desk, laptop):
    files = {
        "invalid.md": "---\ndescription: Fix: the thing\n---\nText\n",
        "flat.md": "---\nname: flat\ntype: user\n---\n",
        "nested.md": "---\nmetadata:\n  type: user\n---\nNo final newline",
        "deep/er/fact.md": "In a subfolder\n",
        "wide.md": "Grüße\r\n".encode("utf-16"),
        "western.md": "Grüße\r\n".encode("cp1252"),
        "empty.md": "",
        "picture.png": bytes(range(256)),
        "Öl [1] *:?#.md": "An odd name\n",
        "-rf.md": "Like an option\n",
    }
    write(desk.memory, files)
    assert desk.sync().warnings == ()
    assert laptop.do("restore").finished
    assert snapshot(desk.memory) == snapshot(laptop.root / MIRROR) == snapshot(laptop.memory)
    assert laptop.told() == [] and laptop.sync().changed == ()
    assert laptop.told("bad-frontmatter") == [("bad-frontmatter", "invalid.md")]


def test_files_that_cannot_be_mirrored_are_named_and_the_rest_is_copied(desk, mirrored):
    outside = write(desk.home / "private", {"diary.md": "not for the remote\n"})
    (desk.memory / "host.md").unlink()
    (desk.memory / "host.md").symlink_to(outside / "diary.md")
    (desk.memory / "linked").symlink_to(outside)
    (desk.memory / "loop.md").symlink_to("loop.md")
    os.mkfifo(desk.memory / "pipe.md")
    desk.commit({".gitignore": "ignored.md\n", f"{MIRROR}/folder.md/x.md": "x", f"{MIRROR}/f": "f"})
    odd = ("Tea.md", "port.conflict-laptop.md", "folder.md", "f/x.md")
    write(desk.memory, dict.fromkeys((*odd, "ignored.md", "fine.md"), "text\n"))
    bad = ("host.md", "linked", "loop.md", "pipe.md", *odd)

    result = desk.sync()

    assert result.pushed and not result.finished
    assert all(f"{name} was not mirrored" in said(result) for name in (*bad, "ignored.md"))
    assert set(result.changed) == {f"{MIRROR}/fine.md", desk.record_path}
    assert {f.path for f in desk.findings("mirror-withheld")} == {f"{MIRROR}/{n}" for n in bad}
    assert desk.copy("host") == "oak\n"
    desk.do("restore")
    assert snapshot(outside) == {"diary.md": b"not for the remote\n"}


def test_a_file_that_will_never_be_mirrored_can_be_dismissed(desk, mirrored):
    (desk.memory / "linked.md").symlink_to(desk.home / ".gitconfig")
    desk.do("dismiss", "mirror-withheld", f"{MIRROR}/linked.md")
    assert desk.sync().finished and desk.told() == []


def test_a_source_that_times_out_is_not_taken_for_empty(desk, mirrored, monkeypatch):
    desk.sync()
    answer = threading.Event()
    monkeypatch.setattr(folder, "SECONDS", 0.3)
    monkeypatch.setattr(folder, "_read", lambda path: answer.wait(30))  # a dead mount
    before = snapshot(desk.home)
    for command in ("sync", "restore"):
        result = desk.do(command)
        assert not result.finished and "no answer after" in said(result)
    assert "mounted" in desk.findings("mirror-source-missing")[0].fix
    assert snapshot(desk.home) == before
    answer.set()


def with_claims(claims):
    return json.dumps({"format": 1, "home": "user", "sources": {"~": {"claims": claims}}})


@pytest.mark.parametrize(
    "damage",
    [
        "",
        "<<<<<<< HEAD\n{}",
        with_claims({"tea.md": ["a list"]}),
        with_claims({"../../Gone.md": "0", "../../../out.md": "0", "/tmp/out.md": "0"}),
    ],
)
def test_a_damaged_record_is_reported_archived_and_begun_again(desk, mirrored, damage):
    desk.commit({desk.record_path: damage})
    desk.learn(tea="black\n")
    assert "is damaged" in desk.findings("mirror-silent")[0].message
    result = desk.sync()
    assert result.finished and "was damaged" in said(result)
    assert all(path.startswith((MIRROR, "_archive", ".vaultkit")) for path in result.changed)
    assert (desk.copy("tea"), desk.archived()) == ("black\n", sorted([damage, "green\n"]))
    assert desk.told() == []


def test_a_newer_vaultkits_record_is_left_alone(desk, mirrored):
    desk.commit({desk.record_path: '{"format": 2}'})
    desk.forget("tea")
    result = desk.sync()
    assert not result.finished and result.changed == () and "pgrade" in said(result)
    with pytest.raises(VaultkitError, match="pgrade"):
        desk.do("restore")
    assert desk.loads("tea") is None


def test_damaged_tombstones_are_named_and_remove_nothing(desk, mirrored):
    whole = {"format": 1, "source": "~", "name": "tea.md", "hashes": [], "date": "", "archived": ""}
    whole["replaced"] = False
    changes = ({"hashes": 7}, {"hashes": [[]]}, {"name": "../../../.gitconfig"}, {"format": 2})
    texts = ["{", "[]", *(json.dumps(whole | change) for change in changes)]
    desk.sync()
    desk.commit({f".vaultkit/pruned/{n}.json": text for n, text in enumerate(texts)})
    before = snapshot(desk.home)
    assert said(desk.do("restore")).count("is damaged") == len(texts)
    assert snapshot(desk.home) == before and desk.told() == []


@pytest.mark.parametrize("place", [MIRROR, f"{MIRROR}/tea.md", INDEX, ".vaultkit", "_archive"])
def test_a_symlink_in_the_vault_is_neither_written_nor_read_through(desk, mirrored, place):
    outside = write(desk.home / "private", {"tea.md": "private\n", "diary.md": "private\n"})
    desk.git("rm", "-r", "--ignore-unmatch", place)
    (desk.root / place).parent.mkdir(parents=True, exist_ok=True)
    (desk.root / place).symlink_to(outside / "diary.md" if place.endswith(".md") else outside)
    desk.commit({})
    desk.learn(tea="black\n", new="text\n")
    before = snapshot(outside)
    told = [said(desk.do("update", "Work", body="Done."))]
    for command, options in (("restore", {}), ("prune", {"notes": "tea", "reason": "Old"})):
        try:
            told.append(said(desk.do(command, **options)))
        except VaultkitError as error:
            told.append(str(error))
    assert "symlink" in "".join(told) and any("work" in path for path in desk.pushed_files())
    assert snapshot(outside) == before
    assert desk.git("grep", "-l", "^private", "HEAD", check=False) == ""
    assert b"private\n" not in snapshot(desk.memory).values()


def test_a_symlinked_index_in_agent_memory_is_not_written_through(desk, mirrored):
    diary = write(desk.home, {"diary.md": "- [Tea](tea.md)\n"}) / "diary.md"
    (desk.memory / "MEMORY.md").unlink()
    (desk.memory / "MEMORY.md").symlink_to(diary)
    with pytest.raises(VaultkitError, match="symlink"):
        desk.do("remember", "Name", type="user", body="Ada.")
    assert "still loads" in said(desk.do("prune", "tea", reason="Old"))
    desk.do("restore")
    assert diary.read_text() == "- [Tea](tea.md)\n" and desk.loads("user_name") is None


@pytest.mark.parametrize(
    "name", ["~/../..", "../x", "/", "", "~/.git", "C:\\..\\x", "~/" + "é" * 300]
)
def test_any_source_path_mirrors_into_one_subfolder(name):
    top, _, folder = mirror_folder(Settings(), name).rpartition("/")
    assert top == MIRROR and folder[0] != "." and len(folder.encode()) < 100


def test_odd_sources_and_machine_names_stay_inside_the_vault(desk, laptop, mirrored):
    laptop.env["VAULTKIT_MACHINE"] = "../../my.laptop/"
    laptop.learn(tea="white\n")
    laptop.sync()
    assert laptop.copy("tea.conflict-my.laptop") == "white\n"
    laptop.do("resolve", "tea", "my.laptop")
    assert (laptop.root / ".vaultkit/machines/my.laptop.json").exists()
    laptop.commit({"vaultkit.toml": 'sources = ["~", "a\\u0000b", "~/../.."]\n'})
    assert "The agent memory for" not in said(laptop.sync())
    with laptop.active():
        odd = Accepted("a\0b"), Accepted.of(Project.at(laptop.home / "../.."))
        change_consent(laptop.root, load_machine(), lambda consent: consent.accepting(*odd))
    assert said(laptop.sync()).count("The agent memory for") == 2
    assert len(laptop.findings("mirror-source-missing")) == 2
    assert_settled(laptop)


@pytest.mark.needs("posix")
def test_memory_is_written_and_pushed_when_the_cache_folder_cannot_be_made(desk, mirrored):
    desk.env["XDG_CACHE_HOME"] = str(desk.home / ".gitconfig" / "cache")
    desk.do("remember", "Name", type="user", body="Ada.", repo=desk.home)
    result = desk.do("update", "Work", body="Done.")
    assert result.finished and f"{MIRROR}/user_name.md" in desk.pushed_files()
    assert desk.do("search", "Ada").hits
    with desk.active():
        assert cache_folder().is_dir()  # in which the hooks' answers are handed over
