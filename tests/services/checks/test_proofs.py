"""Proofs: their shape, their admission, and their replay after the project has changed."""

import json
import subprocess

import pytest

from tests.support import git, write
from vaultkit.services.checks.verification.proofs import (
    Receipt,
    Rejected,
    check_stored,
    describe,
    parse_proof,
)
from vaultkit.services.checks.verification.replay import Checkout

NET = "".join(f"def send_{n}(request):\n    return request.retry({n})\n" for n in range(9))
FILES = {
    ".gitignore": "node_modules/\n.env\n",
    "AGENTS.md": "Refunds are not built yet: no refund code.\n",
    "docs/guide.md": "A refund takes a week.\n",
    "src/net.py": f"MAX_RETRIES = 3\n{NET}",
    "src/cart.py": "def total(): ...\n",
}
THREE = {"path": "src/net.py", "quote": "MAX_RETRIES = 3"}
FIVE = {"path": "src/net.py", "quote": "MAX_RETRIES = 5"}
NO_REFUND = {"absent": "refund", "in": "src"}


class Project:
    def __init__(self, top):
        self.top = top
        self.notes = {"AGENTS.md", ".cursorrules"}
        self.checkout = Checkout(top, self.notes.__contains__)

    def git(self, command):
        return git(self.top, *command.split())

    def commit(self, files=None, subject="Change"):
        write(self.top, files or {})
        self.git("add -A")
        git(self.top, "commit", "--allow-empty", "-m", subject)

    def set_retries(self, number):
        self.commit({"src/net.py": f"MAX_RETRIES = {number}\n{NET}"})

    def clone(self, name, *options):
        git(self.top.parent, "clone", *options, self.top.as_uri(), name)
        return Project(self.top.with_name(name))

    def admit(self, *proofs):
        return self.checkout.admit([parse_proof(proof) for proof in proofs])

    def review(self, *proofs, is_team=False):
        """Return receipts as they come back from a file."""
        stored, position = json.dumps(self.admit(*proofs)), self.checkout.position()
        return [Receipt(check_stored(proof), position, is_team) for proof in json.loads(stored)]

    def whys(self, receipts):
        return [found and found.why for found in self.checkout.replay(receipts)]

    def states(self, receipts):
        return [
            "holds" if found is None else "unknown" if found.is_unknown else "broken"
            for found in self.checkout.replay(receipts)
        ]

    def assert_rejects(self, *cases):
        results = self.admit(*(proof for proof, _ in cases))
        for (proof, cause), result in zip(cases, results, strict=True):
            assert isinstance(result, Rejected), proof
            assert cause in str(result), proof


@pytest.fixture
def shop(tmp_path):
    project = Project(write(tmp_path / "shop", FILES))
    project.git("init")
    project.commit()
    return project


def test_a_proof_of_the_wrong_shape_is_refused_when_given_and_when_read():
    for given, cause in (
        ("src", "sets of keys"),
        ({"exists": "a", "missing": "b"}, "sets of keys"),
        ({"exists": "a", "line": 3}, "sets of keys"),
        ({"exists": 3}, "must be a text"),
        ({"path": "a", "quote": " a  =  1 "}, "at least 8"),
        ({"path": "a", "quote": "x " * 1_000_000}, "limit of 400"),
        ({"absent": " ", "in": "src"}, "empty"),
        ({"absent": "\udc80", "in": "src"}, "not text"),
        ({"count": True, "of": "a", "in": "src"}, "whole number"),
        ({"missing": "src/*.py"}, "no pattern"),
        ({"exists": "./"}, "not the whole"),
        ({"exists": "src\\net.py"}, "backslash"),
        *(({"lists": path}, "top of the") for path in ("/etc", "..", "a/../../b", "~/a", "C:/a")),
        *(({"lists": path}, "prove nothing") for path in (".git", "a/.GIT/b", "./.vaultkit")),
    ):
        with pytest.raises(Rejected, match=cause):
            parse_proof(given)
        with pytest.raises(ValueError, match=cause):
            check_stored(given)
    for stored in ({"lists": "src"}, {"lists": "src", "entries": [1]}, {**THREE, "seal": 1}):
        with pytest.raises(ValueError, match="entries"):
            check_stored(stored)
    with pytest.raises(Rejected):
        parse_proof({**THREE, "seal": "given by the reviewer"})
    tidied = parse_proof({"path": "./src//net.py", "quote": " MAX_RETRIES\r\n\t= 5"})
    assert describe(tidied) == "src/net.py holds “MAX_RETRIES = 5”"


def test_only_tracked_code_is_evidence(shop):
    shop.commit(
        {
            ".cursorrules": "Never refund twice.\n",
            ".vaultkit/receipts.json": '{"absent": "refund"}',
            "logo.png": b"\0refund in a picture",
            "app/[id]/win.cs": b"\xef\xbb\xbfusing Shop;\r\n\r\n  class A {}\r\n",
            "app/wide.ps1": "Write-Host done\r\n".encode("utf-16"),
            "app/config.py": 'database_password = "Xk9#mQ2v' + 'Lp7$wZ4r"\nPORT = 8080\n',
        }
    )
    write(shop.top, {".env": "refund=yes please", "src/new.py": "def refund(): ..."})
    shop.assert_rejects(
        (FIVE, "does not hold"),
        ({**THREE, "path": "SRC/net.py"}, "does not exist"),
        ({**THREE, "path": ":(glob)**/net.py"}, "does not exist"),
        ({**THREE, "path": "src"}, "is a folder"),
        ({"path": "src/new.py", "quote": "def refund()"}, "not tracked"),
        ({"path": ".env", "quote": "refund=yes"}, "Git ignores"),
        ({"path": "AGENTS.md", "quote": "Refunds are not"}, "memory or instructions"),
        ({"path": "logo.png", "quote": "in a picture"}, "binary"),
        ({"path": "app/config.py", "quote": "9#mQ2vLp7$w"}, "part of a secret"),
        ({"missing": "node_modules"}, "Git ignores"),
        ({"missing": "src/new.py"}, "exists"),
        ({"absent": "refund", "in": "lib"}, "does not exist"),
        ({"absent": "invoice", "in": "docs"}, "No file in docs is searched"),
        ({"absent": "refund", "in": "docs/guide.md"}, "is in docs/guide.md"),
        ({"count": 8, "of": "def send", "in": "src"}, "9 times"),
        ({"lists": "src/net.py"}, "is a file"),
    )
    receipts = shop.review(
        {"lists": "."},
        {"path": "app/[id]/win.cs", "quote": "using Shop; class A"},
        {"path": "app/wide.ps1", "quote": "Write-Host done"},
        {"path": "app/config.py", "quote": "PORT = 8080"},
        {"count": 1, "of": "Shop;\n\n", "in": "app"},
        {"absent": "refund", "in": "."},
        {"absent": "--MAX.*", "in": "src/net.py"},
        {"exists": "AGENTS.md"},
    )
    assert ".vaultkit" not in receipts[0].proof["entries"]
    assert shop.states(receipts) == shop.clone("other").states(receipts) == ["holds"] * 8


@pytest.mark.needs("symlinks")
def test_no_proof_leads_through_a_symlink(shop, tmp_path):
    outside = write(tmp_path / "outside", {"net.py": "MAX_RETRIES = 5\n# refund\n"})
    receipts = shop.review(THREE)
    write(shop.top, {".env": "MAX_RETRIES = 5"})
    for name, target in (("out", outside), ("env.py", ".env"), ("node_modules", outside)):
        (shop.top / name).symlink_to(target)
    shop.commit({".gitignore": "node_modules\n.env\n"})
    shop.assert_rejects(
        ({**FIVE, "path": "env.py"}, "symlink"),
        ({**FIVE, "path": "out/net.py"}, "symlink"),
        ({"missing": "out/a"}, "symlink"),
        ({"missing": "node_modules/a"}, "symlink"),
        ({"lists": "out"}, "symlink"),
    )
    nowhere = shop.review({"absent": "refund", "in": "."})
    (shop.top / "src").rename(tmp_path / "src")
    (shop.top / "src").symlink_to(outside)
    by_hand = receipts[0]._replace(proof=FIVE)
    assert shop.states([*receipts, by_hand, *nowhere]) == ["broken", "broken", "holds"]


def test_the_working_tree_counts_but_what_git_ignores_does_not(shop):
    count = {"count": 9, "of": "def send", "in": "src"}
    proofs = (
        THREE,
        NO_REFUND,
        count,
        {"lists": "src"},
        {"exists": "src/cart.py"},
        {"missing": "lib"},
    )
    receipts = shop.review(*proofs)
    shop.commit({"docs/more.md": "refund", "src/cart.py": "def total(rows): ...\n"})
    write(shop.top, {"lib/.DS_Store": "", "lib/node_modules/a.js": "", "src/draft.py": "refund"})
    assert shop.whys(receipts) == [None] * 6

    write(shop.top, {"src/net.py": "def send(refund): ...", "lib/a.py": ""})
    (shop.top / "src/cart.py").unlink()
    shop.git("add src/draft.py")
    whys = [
        "src/net.py does not hold “MAX_RETRIES = 3”.",
        "“refund” is in src/draft.py, src/net.py.",
        "“def send” occurs 1 time in src, and not 9.",
        "src has gained draft.py, and lost cart.py.",
        "src/cart.py does not exist.",
        "lib exists.",
    ]
    assert shop.whys(receipts) == whys
    shop.commit()
    unsealed = [each._replace(proof=each.proof | {"seal": ""}) for each in receipts]
    assert shop.whys(receipts) == shop.whys(unsealed) == whys

    shop.git("rm -q src/net.py src/draft.py")
    shop.commit({"src/README.md": "Moved."})
    assert "No file in src is searched" in shop.whys(receipts)[1]


def test_a_seal_vouches_only_for_its_own_proof_and_for_committed_files(shop):
    quote, absent = shop.review(THREE, NO_REFUND)
    edited = [
        quote._replace(proof=quote.proof | FIVE),
        absent._replace(proof=absent.proof | {"absent": "total"}),
    ]
    assert shop.states(edited) == ["broken"] * 2
    write(shop.top, {"src/net.py": "MAX_RETRIES = 5"})
    receipts = shop.review(FIVE, {"absent": "send", "in": "src"})
    shop.git("checkout .")
    assert shop.states(receipts) == ["broken"] * 2


def test_a_quote_follows_renames(shop):
    receipts = shop.review(THREE, is_team=True)
    shop.git("mv src/net.py src/http.py")
    shop.commit()
    assert shop.clone("ci", "--depth=1").whys(receipts) == [None]
    shop.git("mv src lib")
    shop.commit({"lib/http.py": f"import os\nMAX_RETRIES = 3\n{NET}"})
    shop.git("mv lib/http.py web.py")
    assert shop.whys(receipts) == [None]
    shop.assert_rejects((THREE, "does not exist"))
    write(shop.top, {"web.py": NET})
    assert shop.checkout.last_replayed(receipts) is None
    assert shop.whys(receipts) == ["web.py, which was src/net.py, does not hold “MAX_RETRIES = 3”."]


def test_a_sparse_checkout_agrees_and_a_clone_without_the_file_cannot_tell(shop):
    receipts = shop.review(THREE, {"exists": "src"})
    shop.commit({"src/net.py": "MAX_RETRIES = 3\n"})
    shop.git("config uploadpack.allowFilter true")
    assert shop.clone("sparse", "--sparse").states(receipts) == ["holds", "holds"]
    partial = shop.clone("partial", "--sparse", "--filter=blob:none")
    assert partial.states(receipts) == ["unknown", "holds"]


def test_branches_are_merged_by_their_ref_or_by_a_subject(shop):
    for name in ("squashed", "joined", "dropped", "forward"):
        shop.git(f"checkout -b {name} main")
        shop.commit({f"{name}.py": name})
    shop.git("checkout main")
    shop.git("branch empty")
    unmerged = shop.review(*({"unmerged": name} for name in ("squashed", "joined", "dropped")))
    shop.assert_rejects(
        ({"unmerged": "nobody"}, "No branch here"),
        ({"merged": "joined"}, "not merged"),
        ({"merged": "empty"}, "not merged"),
        ({"merged": "main"}, "main branch"),
    )
    shop.git("merge forward")
    shop.git("merge --no-ff --no-edit joined")
    shop.git("merge --squash squashed")
    shop.commit()
    merged = shop.review(*({"merged": name} for name in ("squashed", "joined", "forward")))
    shop.git("branch -D squashed joined forward dropped")
    assert shop.whys(unmerged) == [
        "The branch squashed is merged.",
        "The branch joined is merged.",
        "No branch here is named dropped, and no merge names it.",
    ]
    other = shop.clone("other")
    assert other.states([*merged, *other.review({"merged": "joined"})]) == ["holds"] * 4
    shop.commit()
    assert shop.clone("ci", "--depth=1").states(merged) == ["unknown"] * 3


def test_another_branch_excuses_only_a_private_receipt_that_holds_on_its_own(shop):
    receipts = [*shop.review(THREE), *shop.review(THREE, is_team=True)]
    shop.git("checkout -b more")
    shop.set_retries(5)
    on_branch = shop.review(FIVE, NO_REFUND)
    assert shop.states(receipts) == ["holds", "broken"]
    shop.git("checkout --detach")
    assert shop.states(receipts) == ["holds", "broken"]
    shop.git("checkout main")
    shop.commit({"src/pay.py": "refund"})
    assert shop.states(on_branch) == ["holds", "broken"]
    shop.git("merge --no-edit more")
    shop.git("checkout more")
    assert shop.states(receipts) == ["broken", "broken"]


def test_a_clone_that_is_behind_the_review_is_excused(shop):
    other = shop.clone("other")
    shop.set_retries(5)
    receipts = shop.review(FIVE)
    assert other.states(receipts) == ["holds"]
    other.commit({"src/own.py": ""})
    assert other.states(receipts) == ["holds"]
    other.git("fetch")
    assert other.states(receipts) == ["holds"]
    shop.set_retries(7)
    other.git("fetch")
    assert other.states(receipts) == ["broken"]


@pytest.mark.parametrize("rewrite", ["amend", "squash"])
def test_a_review_whose_commit_was_rewritten_still_breaks(shop, rewrite):
    shop.git("checkout -b more" if rewrite == "squash" else "status")
    shop.set_retries(5)
    receipts = shop.review(FIVE)
    if rewrite == "squash":
        shop.git("checkout main")
        shop.git("merge --squash more")
    shop.git("commit -m Rewritten" + " --amend" * (rewrite == "amend"))
    assert shop.states(receipts) == ["holds"]
    shop.set_retries(7)
    fresh = shop.clone("fresh", "--single-branch")
    assert shop.states(receipts) == fresh.states(receipts) == ["broken"]


def test_a_dropped_commit_excuses_nothing_once_the_branch_has_moved_on(shop, monkeypatch):
    shop.set_retries(5)
    receipts = shop.review(FIVE)
    shop.git("reset --hard HEAD^")
    assert shop.states(receipts) == ["holds"]
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{receipts[0].position.time + 60} +0000")
    shop.commit()
    assert shop.states(receipts) == ["broken"]
    assert shop.clone("fresh").states(receipts) == ["unknown"]


def test_a_repeat_reads_no_source_and_the_last_answer_needs_no_git(shop, monkeypatch):
    receipts = shop.review(THREE, NO_REFUND, {"missing": "lib/a.py"})
    shop.commit({"src/pay.py": "refund"})
    write(shop.top, {"src/net.py": "MAX_RETRIES = 3"})
    assert shop.checkout.last_replayed(receipts) is None
    first = shop.checkout.replay(receipts)
    assert [bool(found) for found in first] == [False, True, False]

    commands, start = [], subprocess.Popen
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", lambda a, **k: commands.append(a) or start(a, **k))
        patch.delattr("vaultkit.core.git.snapshot.read_file")
        assert shop.checkout.last_replayed(receipts) == first
        assert commands == []
        assert shop.checkout.replay(receipts) == first
        assert ["ls-files" in command for command in commands] == [True]

    shop.notes.add("src/pay.py")
    assert shop.whys(receipts) == [None] * 3
    for number, path in ((1, "src/cart.py"), (0, "src/net.py"), (2, "lib/a.py")):
        receipt = receipts[number]
        assert shop.checkout.last_replayed([receipt]) == [None]
        write(shop.top, {path: "refund"})
        assert shop.checkout.last_replayed([receipt]) is None
    assert shop.states(receipts) == ["broken"] * 3


@pytest.mark.needs("posix")
def test_a_replay_does_not_run_the_monitor_that_the_repository_configures(shop, tmp_path):
    receipts = shop.review(THREE, NO_REFUND)
    shop.commit({"src/pay.py": "refund"})
    git(shop.top, "config", "core.fsmonitor", f"touch '{tmp_path}/ran' #")
    shop.git("mv src/net.py src/http.py")
    (tmp_path / "ran").unlink()
    assert shop.states(receipts) == ["holds", "broken"]
    assert not (tmp_path / "ran").exists()
