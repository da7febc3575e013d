"""`hook prompt`: what a prompt recalls, and when it recalls nothing."""

import json

import pytest

from tests.content.handoffs.scene import TODAY, hand_off, make_project
from tests.front.agents.scene import confirm_decision, once_prepared, write_fact
from tests.front.agents.waiting import eventually
from tests.support import cli, snapshot, write
from vaultkit.core.base.cache import cache_path
from vaultkit.front.agents import prepared, recall, recallable, subagent_start
from vaultkit.services.setup.clients import setup_client

TOKEN = "ghp_" + "k8Zq2LmV7xWc4RtY9bNd3HsJ6pFg1AeU5oXi"


def recalled(prompt):
    return [entry.line for entry in recall.relevant(prompt, *recallable.prepare(""))]


def update_index():
    prepared.start_preparing(recallable.__name__, "").wait()


def test_a_prompt_recalls_decisions_dead_ends_and_facts_of_this_project_only(home, vault, shop):
    confirm_decision(vault)
    vault.decide("Drop the queue", why="It is idle", consequence="Jobs run inline")
    vault.update("Migration", "Moved the orders. Ruled out libfoo: it drops rows.")
    vault.update("Feeds", "Ruled out libbar.", project="other")
    hand_off(vault, body="## Dead ends\n\n- Polling the carrier, which bans us\n")
    write_fact(shop, "打印机", "边距是三毫米。", description="标签打印机的边距")
    write_fact(shop, "sale", "Half price.", description="The autumn sale", expires="2020-01-31")
    write_fact(make_project(home / "other"), "kafka", "It is slow.")

    (decision,) = recalled("Could we keep the prices as floats, not cents?")
    assert "04_decisions/" in decision and str(TODAY) in decision and "in cents" in decision
    (dead_end,) = recalled("Let's use libfoo here")
    assert "05-Sessions/" in dead_end and "Ruled out libfoo: it drops rows." in dead_end
    assert "bans us" in str(recalled("Just poll the carrier every minute"))
    assert "打印机.md" in str(recalled("标签打印机的边距不对"))
    for prompt in ("Use libbar", "Use kafka", "Drop the queue", "The autumn sale", "ok, go on", ""):
        assert recalled(prompt) == [], prompt


def test_at_most_three_are_named_once_a_conversation_and_no_prompt_is_stored(home, shop):
    for number in range(5):
        write_fact(shop, f"note-{number}", "Text.", description="Postage bands by parcel weight")
    prompt = "Are the postage bands by parcel weight, zebrafish?"
    update_index()

    def ask(session):
        return recall.lines_for({"prompt": prompt, "session_id": session}, None)[1:]

    assert len(ask(str(home))) == 3
    assert ask(str(home)) == []
    assert len(ask(f"another {home}")) == 3
    for folder in (home, cache_path(home, ""), cache_path(shop, "")):
        assert b"zebraf" not in b"".join(snapshot(folder).values())


def test_a_new_fact_is_recalled_and_a_secret_is_never_quoted(shop):
    event = {"prompt": "Where is the deploy token for staging?"}
    assert recall.lines_for(event, None) == []

    write_fact(shop, "deploy", "Text.", description=f"The staging deploy token is {TOKEN}")

    said = once_prepared("prompt", **event)
    assert "deploy.md" in said and TOKEN not in said


def test_a_session_start_gets_recall_ready_and_gives_only_other_agents_the_index(vault, shop):
    write_fact(shop, "postage", "There are four bands.")
    setup_client("claude", recall=True)

    def start(session):
        event, env = json.dumps({"session_id": session}), {"CLAUDE_CODE_SESSION_ID": "claude's"}
        return cli("hook", "session-start", stdin=event, env=env).out

    assert "postage.md" not in start("claude's") and "postage.md" in start("codex's")
    eventually(lambda: any(cache_path(shop, "").glob("recall-*")))


def test_an_outdated_index_names_only_unchanged_facts_and_is_not_waited_for(
    vault, shop, monkeypatch
):
    confirm_decision(vault)
    write_fact(shop, "postage", "Four bands.")
    write_fact(shop, "scanner", "It beeps.")
    write_fact(shop, "kiosk", "It is green.")
    update_index()
    started = []
    monkeypatch.setattr(prepared, "start_preparing", lambda *args: started.append(args))

    def answered():
        prompts = ("postage", "scanner", "kiosk", "Store prices in cents")
        return [prompt for prompt in prompts if recall.lines_for({"prompt": prompt}, None)]

    assert (len(answered()), started) == (4, [])
    write_fact(shop, "scanner", "It is silent now.")
    write_fact(shop, "kiosk", "Gone.").unlink()
    assert answered() == ["postage"] and started


@pytest.mark.parametrize("left", [None, b"", b"not a database" * 100])
def test_a_lost_or_damaged_index_is_built_again(shop, monkeypatch, left):
    def run_here(function, *args):
        function(*args)

    monkeypatch.setattr("vaultkit.front.agents.worker.start_worker", run_here)
    write_fact(shop, "postage", "Four bands.")
    event = {"prompt": "postage"}
    recall.lines_for(event, None)
    said = recall.lines_for(event, None)
    (index,) = cache_path(shop, "").glob("recall-*")
    index.unlink()
    if left is not None:
        index.write_bytes(left)

    assert recall.lines_for(event, None) == []
    assert recall.lines_for(event, None) == said != []


def test_a_session_is_recalled_by_its_title(vault, shop):
    vault.update("Ruled out Celery", "It needs a broker, and we have no server for one.")
    vault.update("Barcode scanner firmware", "Flashed it from the kiosk.")
    vault.update("Update the docs", "Done.")

    assert "Possible dead end" in (line := recalled("Shall we add Celery?")[0])
    assert line.endswith("celery.md: Ruled out Celery")
    assert "firmware.md" in str(recalled("The barcode scanner beeps twice"))
    assert recalled("Paint the kiosk") == recalled("Please update the docs") == []


def test_one_passage_of_a_long_prompt_is_enough(shop):
    write_fact(shop, "bands", "Text.", description="Postage bands by parcel weight")
    log = " ".join(f"frame{number}x" for number in range(150))
    asked = "Postage bands ignore the parcel weight."
    assert "bands.md" in str(recalled(f"{log} {asked} {log.replace('x', 'y')}"))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("We tried Redis but it\nlost jobs. Tea is good.", ["We tried Redis but it lost jobs."]),
        ("- Gzip didn't help.\n- Brotli did.", ["Gzip didn't help."]),
        ("## What failed\n\n1. Retries, twice\n\n## Next\n\n- Ship", ["Retries, twice"]),
        ("Dead ends\n---\nPolling\n```\n  ~~~~^^\n# x\n```\nCron", ["Polling", "Cron"]),
        ("```\nruled out\n```\nI tried it and it works.", []),
    ],
)
def test_dead_ends_are_found_in_sentences_and_sections(text, found):
    assert list(recallable.dead_ends(text)) == found


def test_a_vault_in_a_cloned_repository_is_passed_over(vault, shop):
    decision = "---\ntype: decision\nformat: 1\nproject: shop\n---\n# Store prices in cents\n"
    write(shop, {"vaultkit.toml": "format = 1\n", "Continuity/04_decisions/cents.md": decision})

    assert recalled("Store prices in cents") == subagent_start.lines_for({}, None) == []
    assert recall.relevant("Store prices in cents", *recallable.prepare(str(shop)))
