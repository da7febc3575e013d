from tests.support import STARTER, write

DAY = "2026-03-04"
INDEX = STARTER["Index.md"]


def path_of(title):
    return f"05-Sessions/{DAY}-{title}.md"


def update(computer, title="note", body="Text", **options):
    return computer.do("update", title, body, date=DAY, **options)


def assert_delivered(computer, title="note"):
    """On the remote and in the checkout, linked once, with nothing left queued."""
    link = f"[[{DAY}-{title}]]"
    assert path_of(title) in computer.pushed_files()
    assert (computer.root / path_of(title)).is_file()
    assert (computer.pushed("Index.md").count(link), computer.read("Index.md").count(link)) == (
        1,
        1,
    )
    assert not list(computer.root.glob(".git/vaultkit/queue/*.json"))


def assert_sync_delivers(computer, title="note"):
    result = computer.do("sync")
    assert result.finished, result.warnings
    assert_delivered(computer, title)


def script(path, text):
    write(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)
    return path
