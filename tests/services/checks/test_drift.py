import json
import os
import shutil
import threading

import pytest

from tests.support import PROJECT, SHARED_DATA, accept, git, needs_shared_data, snapshot, write
from vaultkit import Vault
from vaultkit.content.memory.claude.locate import memory_folder, slug
from vaultkit.content.memory.record import Record, SourceRecord, record_path
from vaultkit.core.base import files
from vaultkit.core.context import Context
from vaultkit.core.notes.outline import Outline
from vaultkit.services.checks.finding import codes_of
from vaultkit.services.checks.prose import Prose
from vaultkit.services.checks.runner import run
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.checks.survey import VaultSurvey

MIRROR = "04-Memory/claude-memory"
REMOTE = "git@github.com:acme/vault.git"


@pytest.fixture
def root(home):
    root = write(home / "vault", {"Index.md": "# Index\n", f"{MIRROR}/MEMORY.md": ""})
    git(root, "init")
    git(root, "remote", "add", "origin", REMOTE)
    accept(root)
    return root


def found(root, text=None, name="fact.md"):
    if text is not None:
        write(root / MIRROR, {name: text})
    return list(run(CheckScope.of_vault(VaultSurvey(Context.load(root))), codes_of("drift")))


def targets(root, text, **options):
    return [(item.code, item.target) for item in found(root, text, **options)]


def claim(root, machine, home, *names):
    record = Record(machine, home, {"~": SourceRecord(claims=dict.fromkeys(names, "0"))})
    write(root, {record_path(machine): record.to_bytes()})


def test_the_vault_that_described_itself_wrongly(desk, laptop):
    for computer in (desk, laptop):
        shutil.copytree(PROJECT / "sample-vault", computer.root, dirs_exist_ok=True)
        computer.write({"vaultkit.toml": 'sources = ["~"]\n'})
        items = computer.do("check", only=codes_of("drift")).findings
        assert {(f.code, f.severity, f.path.rpartition("/")[2], f.target) for f in items} == {
            ("dead-path", "warning", "reference_vault_location.md", "~/Documents/Quillwort-Notes"),
            (
                "wrong-remote",
                "warning",
                "reference_vault_location.md",
                "git@oldgit.example:quillwort/notes.git",
            ),
            ("missing-command", "warning", "reference_vault_sync.md", "qw-notes-push"),
        }


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("The shop is in ~/code/shop.", "~/code/shop"),
        ("The shop is in **~/code/shop**, and again in `~/code/shop`.", "~/code/shop"),
        ("See `$HOME/code/shop/app.py:12`", "$HOME/code/shop/app.py"),
        ("It is at `~/Documents/Shop Notes`", "~/Documents/Shop Notes"),
        ("It is at ~/Library/Application Support/Shop today", "~/Library/Application Support/Shop"),
        ("See `~/notes/shop set up.md`", "~/notes/shop set up.md"),
        ("See ~/OneDrive - The firm/plan for more", "~/OneDrive - The firm/plan"),
        ("See the sheet (~/Q3 Sales Report.pdf) first", "~/Q3 Sales Report.pdf"),
        ("It is in ~/code/shop. Work in ~/code/shop/ only.", "~/code/shop"),
        ("It is in ~/code/shop. Run `make` there.", "~/code/shop"),
        ("It is in ~/code/shop. See README.md first.", "~/code/shop"),
        ("It is in ~/St. Louis/plan now", "~/St. Louis/plan"),
        ("Run `~/bin/tidy all`", "~/bin/tidy"),
        ("Run `~/bin/tidy --all`", "~/bin/tidy"),
        ("```sh\ncd ~/code/shop && make\n```", "~/code/shop"),
        ("It moved from ~/a/one to ~/a/two.", "~/a/two"),
        ("````\n```\n# Old\n````\n\nIt is in ~/a/two.", "~/a/two"),
        ("It is in ~/a/two.\n\n## 2026-06-22\n\nThe files are all in ~/a/two.", "~/a/two"),
        ("Use ~/a/two, not ~/a/one.", "~/a/two"),
        ("The MCP server is in ~/code/mcp", "~/code/mcp"),
        ("The vault is at ~/old-vault", "~/old-vault"),
        ("작업은 ~/code/shop에서 한다", "~/code/shop"),
    ],
)
def test_a_dead_path(root, text, path):
    assert targets(root, text) == [("dead-path", path)]


@pytest.mark.parametrize(
    "text",
    [
        "It is in ~/code/My Shop and ~/code/My\\ Shop/a.txt, or (~/code/My Shop).",
        "See ~/code/My Shop/a.txt.",
        "Use ~/code/<name>, ~/path/to/file, ~/code/*.md, ~/Downloads/... or ~/code/$NAME",
        "For example, ~/code/blog. Make a copy (e.g. ~/code.bak).",
        "---\ndescription: The build VM\n---\nThe VM pulls with ~/.ssh/id_ed25519",
        "It reads ~/tmp/filename",
        "If ~/.shoprc exists, it wins.",
        "The script writes ~/reports/out.csv",
        "mkdir -p ~/code/new",
        "~/code/blog no longer exists. It held ~/code/blog once.",
        "It used to be in ~/code/blog",
        "~/code/blog was renamed.",
        "## Old layout\n\n- ~/code/blog",
        "**2026-06-22, figures**\n\nAll green.\n\n**Variables**, all present: `DATA=~/code/blog`",
        "## Old layout\n\n### Code\n\n- ~/code/blog",
        "It is in <del>~/code/blog</del>.",
        "- 2026-01-05: set up the blog in\n  a hurry, at ~/code/blog",
        "**Superseded.**\n\nThe blog is in ~/code/blog.",
        "Clean up with `rm -r ~/code/blog`.",
        "On the server:\n\n- the app is in ~/app and /home/ada/app",
        "Copy it from shop:~/app or https://example.com/~/x or https://example.com/home/ada/x",
        "It is in /home/ubuntu/app, /Users/you/code, /Users/<name>/code and /Users/Shared/x",
        "It takes ~5/10 minutes, and /etc/shop.conf or /srv/shop holds the rest.",
        "On the other machine it is ~/work/shop.",
        r"It is in `~/code/` (Windows: `C:\Users\ada\code`).",
        "`~/workspace/` 같은 폴더",
    ],
)
def test_what_claims_no_path(root, home, text):
    write(home, {"code/My Shop/a.txt": ""})
    assert targets(root, text) == []


@pytest.mark.parametrize("swap", [False, True])
def test_a_home_whose_name_begins_with_the_others(desk, laptop, swap):
    here, there = (laptop, desk) if swap else (desk, laptop)
    claim(here.root, there.name, there.home.name)
    with here.active():
        (by_path,) = found(here.root, f"The vault is at {there.home}/vault.")
        (by_slug,) = found(here.root, f"See ~/.claude/projects/{slug(there.home)}-shop/memory")
        assert targets(here.root, f"The vault is at {here.home}/vault.") == []
        assert targets(here.root, f"It is {here.home}/vault or {there.home}/vault.") == []
        assert targets(here.root, f"It is {here.home}/x1") == [("dead-path", f"{here.home}/x1")]
    assert by_path.code == by_slug.code == "foreign-home"
    assert "Write ~/vault," in by_path.fix
    assert f"Write {slug(here.home)}-shop," in by_slug.fix


@pytest.mark.parametrize(
    "path", ["/Users/ada/shop", "/home/ada/shop", r"C:\Users\ada\shop", r"C:\Users\Ada King\shop"]
)
def test_a_home_that_no_record_names(root, path):
    (item,) = found(root, f"The shop is in `{path}`.")
    assert (item.code, item.target) == ("foreign-home", path) and "~/shop" in item.message


def test_another_machines_fact_is_only_information(root):
    claim(root, "laptop", "user.long", "fact.md", "both.md")
    claim(root, "desk", "user", "both.md")
    index = "- [A](fact.md) — in ~/a1\n- [B](both.md) — in ~/b1\n"
    write(root / MIRROR, {"both.md": "In ~/b1", "MEMORY.md": index})
    assert {(f.path.rpartition("/")[2], f.target, f.severity) for f in found(root, "In ~/a1")} == {
        ("fact.md", "~/a1", "info"),
        ("MEMORY.md", "~/a1", "info"),
        ("both.md", "~/b1", "warning"),
        ("MEMORY.md", "~/b1", "warning"),
    }


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("The vault's remote is {}.", "git@github.com:acme/old-vault.git"),
        ("The second brain pushes to <{}>", "https://github.com/acme/notes"),
        ("Obsidian vault (GitHub: `{}`)", "acme/notes"),
        ("The vault is in ~/vault. It pushes to {}.", "https://github.com/acme/notes.git"),
        ("# The vault\n\n- **Remote:** {}", "gitlab.com/acme/vault"),
        ("The vault is at ~/vault and its remote is `{}`.", "/srv/git/notes.git"),
    ],
)
def test_a_wrong_remote(root, text, address):
    (item,) = found(root, text.format(address))
    assert (item.code, item.target) == ("wrong-remote", address)
    assert REMOTE in item.message


@pytest.mark.parametrize(
    "text",
    [
        "The vault's remote is https://github.com/Acme/Vault.",
        "The vault's remote is `acme/vault`, or ssh://git@github.com:22/acme/vault.git",
        "The vault's remote is git@github-work:acme/vault.git",
        "The vault's old remote: git@github.com:acme/old.git",
        "The vault's remote was git@github.com:acme/old.git",
        "The vault's remote is git@github.com:<owner>/<repo>.git",
        "The vault pushes to `origin/main`.",
        "Notes go in the vault.\nRepo: https://github.com/acme/shop",
        "The shop's remote is git@github.com:acme/shop.git",
        "# The vault\n\nThe shop's remote is git@github.com:acme/shop.git",
        "The Obsidian plugin's repo is https://github.com/acme/plugin",
    ],
)
def test_what_is_no_wrong_remote(root, text):
    assert targets(root, text) == []


def test_credentials_in_a_stated_remote_are_not_repeated(root):
    (item,) = found(root, "The vault's remote is https://ada:" + "opensesame@github.com/acme/x")
    assert "opensesame" not in repr(item)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("`zzsync` is installed.", "zzsync"),
        ("Use the `zzsync` CLI.", "zzsync"),
        ("`zzsync` is on PATH", "zzsync"),
        ("Run `zz-sync --all` after each session.", "zz-sync"),
        ("1. Commit, then run `zz-sync`.", "zz-sync"),
        ("Save with the `zz-sync` command.", "zz-sync"),
        ("Run `zzsync` to push the vault.", "zzsync"),
        ("Run `zzsync push`. It is installed globally.", "zzsync"),
    ],
)
def test_a_missing_command(root, text, name):
    assert targets(root, text) == [("missing-command", name)]


@pytest.mark.parametrize(
    "text",
    [
        "`git` is installed.",
        "Use the region `asia-southeast1` for the vault's backups.",
        "It is deployed to Cloud Run `asia-southeast1`.",
        "The jobs are on Cloud\nRun `asia-southeast1`.",
        "- **Type**: `work-note`",
        "**Tool:** `mcp__zz-flow__agent_list`",
        "Run `zz-local`, then run `zz-alias`.",
        "The `zz-sync` command was removed.",
        "`zzsync` is not installed.",
        "If `zzsync` is installed, use it.",
        "The `zzlib` package is installed, and `zzlib` is installed in the venv.",
        "Run `zzlint src` and `npm run zz-build`.",
        "On the server, run `zz-sync`.",
    ],
)
def test_what_is_no_missing_command(root, home, text):
    files = {
        ".local/bin/zz-local": "",
        ".zshrc": "alias zz-alias='true'\n",
    }
    write(home, files)
    (home / ".local/bin/zz-local").chmod(0o755)
    assert targets(root, text) == []


@pytest.mark.parametrize("text", ["Run `/zz-sync` at the end.", "Use the /zz-sync slash command."])
def test_a_slash_command_may_be_the_clients_own(root, text):
    assert targets(root, text) == []


def test_which_notes_claim_to_be_true_now(root, home):
    text = "It is in ~/nowhere\n"
    index = f"{text}- [[2026-01-05-move]] — now in ~/elsewhere\n"
    write(home, {".claude/CLAUDE.md": text, "shop/AGENTS.md": text})
    (home / "shop/CLAUDE.md").symlink_to("AGENTS.md")
    write(root, {"Index.md": index, "CLAUDE.md": text, "Topic.md": text})
    write(root, {"vaultkit.toml": 'sources = ["~", "~/shop"]', "05-Sessions/2026-01-05-a.md": text})
    accept(root, "~", "~/shop")
    write(root / MIRROR, dict.fromkeys(("shop/a.md", "2026-01-05.md", "a.conflict-desk.md"), text))
    assert sorted(item.path for item in found(root)) == [
        f"{MIRROR}/shop/a.md",
        "CLAUDE.md",
        "Index.md",
        "~/.claude/CLAUDE.md",
        "~/shop/AGENTS.md",
    ]


def test_odd_files_do_not_end_the_run(root):
    os.mkfifo(root / MIRROR / "a.md")
    os.mkfifo(root / "CLAUDE.md")
    (root / MIRROR / "b.md").symlink_to("b.md")
    write(
        root,
        {
            record_path("laptop"): json.dumps([1]),
            f"{MIRROR}/c.md": "In ~/a\0b or ~/\x7f" + "c" * 400,
        },
    )
    assert ("dead-path", "~/nowhere") in targets(root, "Café: ~/nowhere\r".encode("utf-16"))


def test_a_note_without_a_claim_is_not_parsed(root, monkeypatch):
    text = "---\nname: vault\n---\nA run of `shop-api` or `make` reads `cart.py`.\n"
    monkeypatch.setattr(Outline, "_elements", property(lambda _: pytest.fail("parsed")))
    monkeypatch.setattr(Prose, "fields", property(lambda _: pytest.fail("read properties")))
    assert found(root, text) == []


def test_a_hanging_disk_costs_only_its_own_answer(monkeypatch):
    monkeypatch.setattr(files, "STALL_SECONDS", 0.3)
    released = threading.Event()
    try:
        assert files.map_with_timeout(lambda n: released.wait() if n == 2 else n, [1, 2, 3]) == {
            1: 1,
            3: 3,
        }
    finally:
        released.set()


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "paths"), [("opensa", set()), ("ggoceanmaps", {"Documents/ggOceanMapsLargeData"})]
)
def test_real_memory_mirrors_byte_for_byte_and_gets_only_true_warnings(desk, name, paths):
    source = SHARED_DATA / "memory" / name / "memory"
    shutil.copytree(source, memory_folder(desk.home))
    desk.commit({"vaultkit.toml": 'sources = ["~"]\n'}, push=True)
    desk.accept()
    desk.do("sync")
    assert snapshot(desk.root / MIRROR) == snapshot(source)

    def warnings():
        return [item for item in desk.do("check") if item.severity != "info"]

    assert {item.target.partition("/")[2] for item in warnings()} == paths
    write(desk.home, {f"{path}/data": "" for path in paths})
    assert warnings() == []


def test_a_repeated_check_sees_a_changed_machine_and_a_changed_note(desk):
    note, shop = "04-Memory/claude-memory/project_shop.md", desk.home / "code/shop"
    shop.mkdir(parents=True)

    def told():
        return sorted(f.code for f in desk.do("check", only="dead-path,relative-date"))

    desk.write({note: "The shop sells seeds.\n"})
    assert told() == []
    desk.write({note: "The shop is in `~/code/shop`. It opened yesterday.\n"})
    assert told() == told() == ["relative-date"]
    shop.rmdir()
    assert told() == told() == ["dead-path", "relative-date"]


def test_a_projects_file_may_speak_of_any_users_machine(home):
    files = {
        "CLAUDE.md": "Settings are in `~/.shop/config`.\n\nData is in `~/shop-data`.\n",
        "GEMINI.md": "Import it as `~/ui/button`.\n",
        "src/ui/button.ts": "",
        ".claude/commands/ship.md": "Run `make-plan` first.\n",
    }
    git(shop := write(home / "shop", files), "init")
    result = Vault.check_repo(shop, "dead-path,missing-command")
    assert {x.target: x.severity for x in result if x.code != "not-checked"} == {
        "~/shop-data": "warning",
        "~/.shop/config": "info",
        "make-plan": "info",
    }


def test_a_search_that_stops_early_says_so_every_time(root, monkeypatch):
    monkeypatch.setattr("vaultkit.services.checks.prose.MAX_MATCHES", 2)
    for _ in range(2):
        assert targets(root, "`aa` `bb` `cc`. Run `notes-push`.") == [("not-checked", None)]
