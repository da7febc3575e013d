"""What a batch of verdicts may hold, and what is said of the rest."""

import json

import pytest

from tests.services.checks.verification.scene import RETRIES, WAITS, false, judge, states
from tests.support import cli, snapshot, state_in, write
from tests.tokens import fake_token
from vaultkit import Vault, VaultkitError


def test_each_rejection_says_why_and_nothing_is_verified(shop, home):
    token = fake_token()
    shop.remember(50, {"key.md": f"It waits 30 seconds. The token is {token}.\n"})
    write(home, {"outside.md": "It waits 30 seconds.\n"})
    quote_of_rules = [{"path": "CLAUDE.md", "quote": "It waits 30 seconds."}]
    cases = {
        "is not in lines": {"note": "net", "claims": [WAITS | {"says": "waits 40 seconds"}]},
        "needs a `proof`": {"note": "net", "claims": [WAITS | {"proof": []}]},
        "true, false or past": {"note": "net", "claims": [WAITS | {"verdict": ["stale"]}]},
        "instruction": {"note": "net", "claims": [WAITS | {"proof": quote_of_rules}]},
        "at most 20 proofs": {"note": "net", "claims": [WAITS | {"proof": RETRIES * 21}]},
        "whole words": {"note": "net", "claims": [false("tries thr")]},
        "same as `says`": {"note": "net", "claims": [false(correction="retries three times")]},
        "must quote the passage": {"note": "net", "claims": [7]},
        "under `claims`": {"note": "net", "claim": [WAITS]},
        "begin at lines 1, 8": {"note": "CLAUDE.md", "claims": [WAITS]},
        "No passage is at line 99": {"note": "CLAUDE.md", "line": 99, "claims": []},
        "No note has the name": {"note": str(home / "outside.md"), "claims": [WAITS]},
        "is an object": "net",
        "No note has": {"note": "\ud800.md"},
        "holds a secret": {"note": "key", "claims": [{"says": token[8:], "verdict": "past"}]},
        "a receipt may not": {"note": "net", "claims": [false(correction=token)]},
    }
    result = Vault.recheck_repo(shop.root, verdicts=list(cases.values()))
    assert result.accepted == 0 and len(result.rejected) == len(cases)
    for words, rejected in zip(cases, result.rejected, strict=True):
        assert words in rejected.why
    assert token[8:] not in str(result)
    assert states(shop) == {"unreviewed": 4} and not (state_in(home) / "receipts").exists()


def test_a_rejected_claim_keeps_its_passage_due_until_it_is_sent_again(shop):
    forged = false() | {"verdict": "true", "proof": [RETRIES[0] | {"quote": "MAX_RETRIES = 3"}]}
    verdicts = [
        {"note": "net", "claims": [WAITS]},
        {"note": "MEMORY.md", "line": 3, "claims": [forged]},
    ]
    text = "\ufeff" + json.dumps({"verdicts": verdicts}, indent=1).replace("\n", "\r\n")
    ran = cli("recheck", "--file", "-", "--repo", shop.root, "--json", stdin=text.encode())
    assert (ran.code, ran.json["accepted"], ran.json["corrected"]) == (1, 1, [])
    assert ran.json["rejected"][0].keys() == {"note", "says", "why"}
    assert states(shop)["due"] == 1
    assert judge(shop, "net", false()).states[0].state == "false"
    past = {"says": "The client retries three times", "verdict": "past"}
    assert judge(shop, "net", past).states[0].state == "false"  # its description says so too
    assert judge(shop, "net", past | {"says": "retries three times"}).states[0].state == "verified"


@pytest.mark.parametrize(
    ("batch", "code"),
    [
        ("", "bad-file"),
        ('{"claims": []}', "bad-file"),
        ("[" * 100_000, "bad-file"),
        (" " * 2_000_001, "too-large"),
        ([{"note": "net", "claims": [WAITS] * 5_001}], "too-large"),
    ],
    ids=["empty", "no list", "deep", "long", "many"],
)
def test_a_batch_that_cannot_be_read_is_refused_whole(home, batch, code):
    with pytest.raises(VaultkitError) as refusal:
        Vault.recheck_repo(home, verdicts=batch)
    assert refusal.value.code == code


def test_a_dry_run_shows_the_corrections_and_keeps_nothing(shop, home):
    before = snapshot(shop.memory)
    result = judge(shop, "net", false(), apply=True, dry_run=True)
    assert len(result.corrected) == 3 and result.states[0].state == "verified"
    assert snapshot(shop.memory) == before and not (state_in(home) / "receipts").exists()
