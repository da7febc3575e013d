"""A program that stands in for `claude` and `codex`. Each call acts out the next step of a plan."""

# ruff: noqa: T201
import json
import os
import subprocess
import sys
import time
from pathlib import Path

folder, agent, *options = sys.argv[1:]
prompt = sys.stdin.read()
calls = Path(folder, "calls.jsonl")
plan = json.loads(Path(folder, "plan.json").read_text())
step = plan[min(len(calls.read_text().splitlines()), len(plan) - 1)]
given = json.loads(prompt.rpartition("\n")[2])
child = subprocess.Popen(["sleep", "60"]).pid if step == "hang" else None
copied = Path(given["memory_folder"]).rglob("*.md") if "memory_folder" in given else ()
facts = {fact.name: fact.read_text() for fact in copied}
given["facts"] = facts
with calls.open("a") as file:
    call = {"cwd": str(Path.cwd()), "options": options, "prompt": prompt, "child": child}
    print(
        json.dumps(call | given | {"session": os.getenv("CLAUDECODE"), "pid": os.getpid()}),
        file=file,
    )

if step == "hang":
    time.sleep(60)
while step == "flood":
    print("x" * 1_000_000)
if step == "logged-out":
    print(json.dumps({"is_error": True, "result": "Not logged in · Please run /login"}))
    sys.exit("Error: unexpected status 401 Unauthorized")
if step == "no-node":
    sys.exit(127)
if step == "edit":
    note = Path(given["passages"][0]["file"])
    note.write_text(note.read_text().replace("# Part 1\n", "# Part 1\nIt never fails.\n"))


def verdict_on(passage):
    quote = "MAX_RETRIES = 9" if step == "forge" else "MAX_RETRIES = 5"
    proof = [{"path": "net.py", "quote": quote}]
    claims = [
        {"says": "retries five times", "verdict": "true", "correction": None},
        {"says": "retries three times", "verdict": "false", "correction": "retries five times"},
    ]
    own = [claim | {"proof": proof} for claim in claims if claim["says"] in passage["text"]]
    return {"note": passage["note"], "line": passage["lines"][0], "claims": own}


def verdicts():
    stray = [{"note": "AGENTS.md", "line": 3, "claims": []}] if step == "stray" else []
    return [*map(verdict_on, given["passages"]), *stray]


def dead_ends():
    """Pick out each line that starts with "Tried"."""
    lines = ((note["note"], line) for note in given["notes"] for line in note["text"].split("\n"))
    found = [{"note": n, "quote": line} for n, line in lines if line.startswith("Tried")]
    return [*found, {"note": 1, "quote": "Tried what no note says"}] if step == "forge" else found


def cold_plan():
    """Repeat all that the run was given."""
    texts = ["Read the README", given.get("brief"), *facts.values()]
    return [{"kind": "next", "text": text} for text in texts if text]


def matches():
    said = "\n".join(item["text"] for item in given["answer"])
    words = {one["record"]: one["text"].partition(": ")[0] for one in given["records"]}
    knows = {n: step == "forge" or quote in said for n, quote in words.items()}
    return [{"record": n, "knew": knows[n], "quote": quote} for n, quote in words.items()]


forms = {"passages": verdicts, "notes": dead_ends, "records": matches}
write = next((form for key, form in forms.items() if key in given), cold_plan)
items = [] if step == "silent" else [7] if step == "garble" else write()
answer = None if step == "ramble" else {write.__name__.removeprefix("cold_"): items}
usage = {"input_tokens": 100, "output_tokens": 10}
if agent == "claude":
    result = {"result": "All is well.", "total_cost_usd": 0.25, "num_turns": 3, "usage": usage}
    print(json.dumps(result | ({"structured_output": answer} if answer else {})))
else:
    Path(options[options.index("-o") + 1]).write_text(json.dumps(answer or "All is well."))
    print(json.dumps({"type": "turn.completed", "usage": usage}))
