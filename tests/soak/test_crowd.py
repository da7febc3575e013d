"""Two clones with eight writers each, while a person types and obsidian-git commits."""

import random
import re
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.soak.size import IS_LONG
from tests.support import git, snapshot

WRITERS = 8
UPDATES = 500 if IS_LONG else 16  # for each of the two tests


def write_notes(computer, numbers):
    codes = []
    for number in numbers:
        # Few titles, so that names clash within a clone and between the two.
        title = f"Task {number % (UPDATES // 2 + 1)}"
        ran = computer.cli("update", title, "--body", f"Body {number}.", timeout=900)
        assert ran.code in (0, 3), ran.err
        codes.append(ran.code)
    return codes


def type_in_index(computer, stop, ways):
    """Save as editors do: append, overwrite in place, or rename a new file into place."""
    chance, index, typed = random.Random(computer.name), computer.root / "Index.md", []
    while not stop.wait(chance.uniform(0.1, 0.6)):
        typed.append(line := f"- unfinished on {computer.name}, line {len(typed)}\n".encode())
        way = chance.choice(ways)
        if way == "append":
            with index.open("ab") as file:
                file.write(line)
            continue
        text = index.read_bytes().replace(b"- [[Topic]]\n", b"- [[Topic]]\n" + line)
        if way == "overwrite":
            index.write_bytes(text)
        else:
            (computer.home / "buffer").write_bytes(text)
            (computer.home / "buffer").replace(index)
    return [line.decode().strip() for line in typed]


def commit_everything(computer, stop):
    while not stop.wait(0.3):
        for command in (["git", "add", "-A"], ["git", "commit", "-m", "vault backup"]):
            # Git maps a large file into memory. It dies of SIGBUS if an editor cuts the file short
            # just then, and leaves its lock, which vaultkit rightly waits for.
            if subprocess.run(command, cwd=computer.root, capture_output=True).returncode < 0:
                (computer.root / ".git/index.lock").unlink(missing_ok=True)


@pytest.mark.parametrize("with_obsidian_git", [False, True])
def test_every_note_arrives_once_and_linked(desk, laptop, tmp_path, with_obsidian_git):
    computers, stop = (desk, laptop), threading.Event()
    for computer in computers:
        computer.write({f"Draft on {computer.name}.md": "unfinished\n"})
    # The loop may commit an index that is empty for an instant. That is for the long form.
    ways = ["append", "rename", *["overwrite"] * (IS_LONG or not with_obsidian_git)]
    with ThreadPoolExecutor(2 * WRITERS + 4) as pool:
        people = [pool.submit(type_in_index, computer, stop, ways) for computer in computers]
        loops = [pool.submit(commit_everything, c, stop) for c in computers * with_obsidian_git]
        writers = [
            pool.submit(write_notes, computers[n % 2], range(n, UPDATES, 2 * WRITERS))
            for n in range(2 * WRITERS)
        ]
        try:
            codes = Counter(code for writer in writers for code in writer.result())
        finally:
            stop.set()
        typed = [person.result() for person in people]
        for loop in loops:
            loop.result()
    for computer in (desk, laptop, desk):
        result = computer.do("sync", all=with_obsidian_git)
        assert result.finished, result.warnings

    git(tmp_path, "clone", desk.remote, "fresh")
    pushed = {path: data.decode() for path, data in snapshot(tmp_path / "fresh").items()}
    notes = {path: text for path, text in pushed.items() if "-task-" in path}
    bodies = Counter(text.splitlines()[-1] for text in notes.values())
    assert bodies == Counter(f"Body {number}." for number in range(UPDATES))
    links = Counter(path.removeprefix("05-Sessions/")[:-3] for path in notes)
    for index in (pushed["Index.md"], desk.read("Index.md"), laptop.read("Index.md")):
        assert Counter(re.findall(r"\[\[(.*-task-.*)\]\]", index)) == links
    for computer, lines in zip(computers, typed, strict=True):
        found = Counter(computer.read("Index.md").splitlines())
        assert lines and [line for line in lines if found[line] != 1] == []
        assert computer.git("fsck", "--no-dangling") == ""
    history = git(desk.remote, "log", "--all", "-m", "-p")
    assert ("unfinished" in history) == with_obsidian_git
    print(f"\n{UPDATES} updates, exit codes {dict(codes)}, {sum(map(len, typed))} typed lines")
