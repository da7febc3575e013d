"""Each way that a remote fails gets its own advice, and the note is pushed later."""

import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.core.git.scene import DAY, assert_sync_delivers, path_of, script, update
from tests.support import GITCONFIG, Computer, git, write


class WantsPassword(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def gone(desk):
    yield str(desk.home / "gone.git")


@contextmanager
def hanging(desk):
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/vault.git"


@contextmanager
def asking(desk, user=""):
    desk.git("config", "core.askPass", script(desk.home / "ask", "sleep 600"))
    with HTTPServer(("127.0.0.1", 0), WantsPassword) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://{user}127.0.0.1:{server.server_port}/vault.git"
        server.shutdown()


@contextmanager
def rejecting(desk):
    hook = script(desk.remote / "hooks/pre-receive", "echo main is protected; exit 1")
    yield str(desk.remote)
    hook.unlink()


@contextmanager
def unrelated(desk):
    git(desk.home, "init", "other")
    git(desk.home / "other", "commit", "--allow-empty", "-m", "Other")
    yield str(desk.home / "other")


@pytest.mark.parametrize(
    ("remote", "advice"),
    [
        (gone, "cannot be reached"),
        (hanging, "timed out after 2 s"),
        (asking, "wants credentials"),
        (lambda desk: asking(desk, "ada:hunter2@"), "wants credentials"),
        (rejecting, "main is protected"),
        (unrelated, "no commit in common"),
    ],
)
def test_a_failing_remote(desk, remote, advice):
    env = {"no_proxy": "127.0.0.1", "VAULTKIT_GIT_TIMEOUT": "2" if remote is hanging else "60"}
    with remote(desk) as url:
        desk.git("remote", "set-url", "origin", url)
        ran = desk.cli("update", "note", "--body", "Text", "--date", DAY, "--json", env=env)
    assert (ran.code, ran.json["landed"], ran.json["pushed"]) == (3, True, False)
    assert advice in ran.json["warnings"][0] and "hunter2" not in ran.out
    assert desk.git("status", "--porcelain") == ""
    desk.git("remote", "set-url", "origin", desk.remote)
    assert_sync_delivers(desk)


def test_no_push_is_done_and_uses_no_remote(desk):
    desk.git("config", "remote.origin.uploadpack", f"touch '{desk.home}/asked'; git-upload-pack")
    result = update(desk, push=False)
    assert (result.finished, result.pushed, result.warnings) == (True, False, ())
    assert not (desk.home / "asked").exists() and path_of("note") not in desk.pushed_files()
    assert_sync_delivers(desk)
    assert (desk.home / "asked").exists()


@pytest.mark.parametrize("is_cloned_before_the_push", [False, True])
def test_a_remote_whose_head_names_another_branch_gets_one_vault(desk, is_cloned_before_the_push):
    git(desk.remote, "symbolic-ref", "HEAD", "refs/heads/master")
    desk.do("init")
    home = write(desk.home.with_name("second"), {".gitconfig": GITCONFIG.replace("main", "master")})
    second = Computer("second", home, home / "vault", desk.remote)
    git(home, "clone", desk.remote, "vault")
    if is_cloned_before_the_push:
        second.git("update-ref", "-d", "refs/remotes/origin/main")
    assert second.do("init").finished
    assert second.do("update", "From the second", "Text.").pushed
    assert git(desk.remote, "for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert "from-the-second" in git(desk.remote, "show", "main:Index.md")
    assert (second.root / "Topic.md").exists()


def test_an_unrelated_branch_is_pushed_beside_another_only_by_hand(desk):
    desk.git("checkout", "--orphan", "master")
    desk.commit({"Own.md": "Another history.\n"})
    desk.git("branch", "-D", "main")
    result = desk.do("update", "Work", "Text.")
    assert not result.pushed and "second vault" in " ".join(result.warnings)
    desk.git("push", "-u", "origin", "HEAD")
    assert desk.do("sync").finished
