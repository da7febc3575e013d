import datetime
import os
import subprocess
import sys
import unicodedata

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.support import COMMAND, cli, snapshot
from tests.tokens import fake_token
from vaultkit import VaultkitError
from vaultkit.core.notes.names import slugify

DAY = "2026-03-04"


def parts(text):
    _, block, body = text.split("---\n", 2)
    return yaml.safe_load(block), body


def test_the_main_job(desk):
    desk.write({"Topic.md": "unfinished\n"})
    ran = desk.cli("update", "Fix the login loop", "--body", "The cookie had no path.", "--json")

    today = datetime.date.today()
    note = f"05-Sessions/{today}-fix-the-login-loop.md"
    assert ran.code == 0
    assert ran.json["schema"] == 1
    assert (ran.json["note"], ran.json["landed"], ran.json["pushed"]) == (note, True, True)
    assert (ran.json["commit"], ran.json["warnings"]) == (desk.git("rev-parse", "HEAD"), [])
    properties, body = parts(desk.read(note))
    assert properties == {
        "title": "Fix the login loop",
        "date": today,
        "machine": "desk",
        "verified": "unchecked",
    }
    assert body == "\n# Fix the login loop\n\nThe cookie had no path.\n"
    assert desk.pushed(note) == desk.read(note).rstrip("\n")
    assert f"- [[2026-01-05-first]]\n- [[{today}-fix-the-login-loop]]\n" in desk.pushed("Index.md")
    assert desk.git("status", "--porcelain") == " M Topic.md"


def test_the_agent_session_and_project_are_recorded(desk, home):
    shop = home / "shop"
    subprocess.run(["git", "init", "-q", shop], check=True)
    env = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "abc-1"}
    ran = desk.cli("update", "T", "--body=b", "--verified=ran: pytest", "--json", cwd=shop, env=env)
    properties, _ = parts(desk.read(ran.json["note"]))
    found = [properties[key] for key in ("project", "agent", "session", "verified")]
    assert found == ["shop", "claude", "abc-1", "ran: pytest"]


@pytest.mark.parametrize(("zone", "hours"), [("<+14>-14", 14), ("<-12>12", -12)])
@pytest.mark.needs("posix")
def test_the_date_is_local(desk, zone, hours):
    offset = datetime.timezone(datetime.timedelta(hours=hours))
    days = {datetime.datetime.now(offset).date()}
    ran = desk.cli("update", "T", "--body", "b", "--json", "--dry-run", env={"TZ": zone})
    days.add(datetime.datetime.now(offset).date())
    assert ran.json["note"] in {f"05-Sessions/{day}-t.md" for day in days}


@pytest.mark.parametrize(
    "title",
    [
        "../../x",
        "a/b: c?",
        "CON",
        "[[x]] #y | z",
        "two\nlines",
        "long " * 79 + "title",
        '--- "it\'s" $5 and $6 %% <b> `x` \\',
        "🎉",
        "No",
    ],
    ids=lambda title: repr(title[:12]),
)
def test_any_title_gives_a_safe_name_and_one_working_link(desk, title):
    desk.commit({"Index.md": "- [[05-Sessions/2026-01-05-first|First]]\n- [[Topic]]\n"})
    with desk.active() as vault:
        note = vault.update(title, "b", date=DAY).note
        assert set(vault.graph()["Index.md"]) == {
            note,
            "05-Sessions/2026-01-05-first.md",
            "Topic.md",
        }
        assert not set(vault.graph()[note])
    assert note.startswith(f"05-Sessions/{DAY}-") and note.count("/") == 1
    assert len(desk.read("Index.md").splitlines()) == 3
    assert yaml.safe_load(desk.read(note)[4:].partition("\n---\n")[0])["title"] == title


@pytest.mark.parametrize("title", ["Отчёт по миграции", "数据库迁移"])
def test_other_scripts_stay_in_the_name_in_any_locale(desk, title):
    env = {"LC_ALL": "C"}
    ran = desk.cli("update", title, "--file", "-", "--date", DAY, "--json", stdin=title, env=env)
    note = f"05-Sessions/{DAY}-{title.lower().replace(' ', '-')}.md"
    assert ran.json["note"] == note
    assert desk.pushed(note).endswith(f"# {title}\n\n{title}")


@given(st.text(max_size=300))
def test_a_slug_is_safe_on_every_platform(title):
    slug = slugify(title)
    assert 0 < len(slug.encode()) <= 80
    assert not set(slug) & set('/\\:*?"<>|#^[]%. \0\n')
    assert unicodedata.is_normalized("NFC", slug)
    assert slugify(unicodedata.normalize("NFD", title)) == slugify(
        unicodedata.normalize("NFC", title)
    )


def test_a_repeat_adds_nothing_and_another_body_gets_a_suffix(desk):
    first = desk.do("update", "Same", "one", date=DAY, push=False)
    again = desk.do("update", "Same", "one", date=DAY)
    assert (again.note, again.changed, again.pushed) == (first.note, (), True)
    other = desk.do("update", "Same", "two", date=DAY)
    assert other.note == f"05-Sessions/{DAY}-same-2.md"
    assert desk.do("update", "Same", "two", date=DAY).note == other.note
    assert desk.pushed("Index.md").count("same") == 2


def test_an_untracked_note_of_that_name_is_left_alone(desk):
    desk.write({f"05-Sessions/{DAY}-same.md": "mine\n"})
    assert desk.do("update", "Same", "b", date=DAY).note == f"05-Sessions/{DAY}-same-2.md"
    assert desk.git("status", "--porcelain") == f"?? 05-Sessions/{DAY}-same.md"


def test_a_body_keeps_its_own_frontmatter_in_one_block(desk):
    own = "content: x\n2024: x\naliases: [No]\nat: 12:30 # noon\nverified: by eye\n"
    text = desk.read(desk.do("update", "T", f"---\n{own}---\nText\n").note)
    assert own in text
    assert (text.count("---\n"), text.count("verified")) == (2, 1)


def test_two_rules_with_prose_between_are_no_frontmatter(desk):
    body = "---\nJust words here\n---\nMore"
    assert desk.read(desk.do("update", "T", body).note).endswith(f"# T\n\n{body}\n")


def test_the_vaults_template(desk):
    template = "---\ntags: [session, {{project}}]\nabout: {{title}}\n---\n## {{date:DD.MM.YYYY}}\n"
    desk.commit({"vaultkit.toml": 'template = "Templates/S"\n', "Templates/S.md": template})
    result = desk.do("update", "a: b", "Keep {{title}}", date=DAY, project="shop")
    properties, body = parts(desk.read(result.note))
    assert (properties["tags"], properties["about"]) == (["session", "shop"], "a: b")
    assert body == "\n## 04.03.2026\n\nKeep {{title}}\n"


def test_a_secret_among_a_templates_stray_bytes_is_refused(desk):
    template = "Datenbankpasswort—‘Zürichsee’\n".encode("cp1252")
    desk.commit({"vaultkit.toml": 'template = "Templates/S"\n', "Templates/S.md": template})
    with pytest.raises(VaultkitError, match="session template") as refusal:
        desk.do("update", "T", "b", date=DAY)
    assert refusal.value.code == "secret"


def test_a_dry_run_names_the_changes_and_writes_nothing(desk):
    before = snapshot(desk.home), desk.git("rev-parse", "HEAD")
    result = desk.do("update", "T", "b", date=DAY, dry_run=True)
    assert set(result.changed) == {f"05-Sessions/{DAY}-t.md", "Index.md"}
    assert (snapshot(desk.home), desk.git("rev-parse", "HEAD")) == before
    assert not (desk.root / ".git/vaultkit").exists()


LAUGHS = "".join(f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]\n" for n in range(12))
BAD = {
    "empty title": ({}, {"title": " "}, "bad-title"),
    "long title": ({}, {"title": "x" * 2001}, "too-large"),
    "large body": ({}, {"body": "x" * 5_000_001}, "too-large"),
    "binary body": ({}, {"body": "a\0b"}, "bad-body"),
    "impossible date": ({}, {"date": "2026-02-30"}, "bad-date"),
    "ambiguous date": ({}, {"date": "01/02/2026"}, "bad-date"),
    "two dates": ({}, {"date": DAY, "body": "---\ndate: 2026-01-01\n---\nb"}, "bad-frontmatter"),
    "bad yaml": ({}, {"body": "---\nabout: Fix: it\n---\nb"}, "bad-frontmatter"),
    "alias bomb": ({}, {"body": f"---\nk0: &k0 x\n{LAUGHS}---\nb"}, "bad-frontmatter"),
    "deep yaml": ({}, {"body": f"---\nk: {'[' * 5000}\n---\nb"}, "bad-frontmatter"),
    "missing include": ({}, {"include": ["Gone.md"]}, "bad-file"),
    "no such home": ({}, {"include": ["~draft.md"]}, "bad-file"),
    "empty include": ({}, {"include": [""]}, "bad-file"),
    "long include": ({}, {"include": ["x" * 300]}, "bad-file"),
    "another folder's dot": ({}, {"include": ["."]}, "outside-vault"),
    "outside include": ({}, {"include": ["../.gitconfig"]}, "outside-vault"),
    "git include": ({}, {"include": [".git/config"]}, "outside-vault"),
    "missing superseded": ({}, {"supersedes": ["Gone"]}, "no-note"),
    "missing index": ({"vaultkit.toml": 'index = "Map.md"'}, {}, "no-index"),
    "missing template": ({"vaultkit.toml": 'template = "T.md"'}, {}, "bad-template"),
    "broken toml": ({"vaultkit.toml": "index = "}, {}, "bad-config"),
    "misspelt key": ({"vaultkit.toml": 'sesions = "S"'}, {}, "bad-config"),
    "wrong type": ({"vaultkit.toml": 'sources = "~"'}, {}, "bad-config"),
    "future format": ({"vaultkit.toml": "format = 2"}, {}, "future-format"),
    "sessions above": ({"vaultkit.toml": 'sessions = "../out"'}, {}, "bad-config"),
    "sessions absolute": ({"vaultkit.toml": 'sessions = "/tmp"'}, {}, "bad-config"),
    "sessions in git": ({"vaultkit.toml": 'sessions = ".GIT/hooks"'}, {}, "bad-config"),
    "ignored sessions": ({".gitignore": "05-Sessions/*t.md\n"}, {}, "ignored"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_is_refused_and_nothing_is_written(desk, name):
    files, arguments, code = BAD[name]
    desk.write(files)
    before = snapshot(desk.home)
    with pytest.raises(VaultkitError) as caught:
        desk.do("update", **{"title": "T", "body": "b", **arguments})
    assert caught.value.code == code
    assert snapshot(desk.home) == before
    assert not list(desk.root.glob(".git/vaultkit/queue/*"))


@pytest.mark.parametrize("name", ["05-Sessions", "Index.md"])
def test_a_symlink_cannot_lead_a_write_out_of_the_vault(desk, name):
    (desk.root / name).rename(desk.home / name)
    (desk.root / name).symlink_to(desk.home / name)
    before = snapshot(desk.home)
    with pytest.raises(VaultkitError, match="leads outside"):
        desk.do("update", "T", "b")
    assert snapshot(desk.home) == before


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["--vault", "nowhere", "--body", "b"], "no-vault"),
        (["--body", "b"], "no-vault"),
        (["--vault", "vault", "--file", "gone.md"], "bad-file"),
        (["--vault", "vault"], "no-body"),
        (["--vault", "vault", "--bodi", "b"], "usage"),
    ],
)
def test_a_refusal_is_one_json_object_and_exit_2(desk, home, arguments, code):
    ran = cli("update", "T", "--json", *arguments)
    assert (ran.code, ran.err, ran.json["error"]["code"]) == (2, "", code)
    assert set(ran.json) == {"schema", "error"} and ran.json["error"]["fix"]
    assert not (home / "nowhere").exists()


@pytest.mark.parametrize("place", ["title", "body", "verified", "project", "include"])
def test_a_refused_secret_is_kept_nowhere(desk, tmp_path, shared_cache, place):
    token = fake_token()
    values = {"title": "T", "body": "b", "verified": "v", "project": "p", place: f"Use {token}."}
    desk.write({"Draft.md": values.get("include", "")})
    options = [f"--{key}={values[key]}" for key in ("body", "verified", "project")]
    ran = desk.cli("update", values["title"], *options, "--include", "Draft.md", "--debug")
    assert ran.code == 2 and "line 1 (github" in ran.err
    (desk.root / "Draft.md").unlink()

    stored = [
        p.read_bytes() for top in (tmp_path, shared_cache) for p in top.rglob("*") if p.is_file()
    ]
    objects = desk.git("cat-file", "--batch-all-objects", "--batch")
    everything = b"".join([*stored, (objects + ran.out + ran.err).encode()]).lower()
    assert token[4:].lower().encode() not in everything


@pytest.mark.needs("posix")
def test_from_a_folder_that_was_deleted(desk, home):
    (home / "worktree").mkdir()
    command = [*COMMAND, "update", "T", "--body=b", "--vault", desk.root]
    shell = ["sh", "-c", 'rmdir "$PWD" && exec "$@"', "sh", *command]
    assert subprocess.run(shell, cwd=home / "worktree", capture_output=True).returncode == 0


def test_a_closed_pipe_does_not_hide_the_exit_code(desk):
    desk.write({"05-Sessions/2026-02-01-loose.md": "x\n"})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "check", "--vault", desk.root], stdout=writer, stderr=-1)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_help_loads_nothing_heavy():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "vaultkit", "--help"],
        capture_output=True,
        text=True,
        env=os.environ,
    )
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in ran.stderr.splitlines()}
    assert "update" in ran.stdout and "typer" in loaded
    assert not loaded & {"networkx", "git", "kingfisher_sdk", "mcp", "yaml", "jinja2"}
