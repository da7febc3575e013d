"""Print what a program can rely on in the installed vaultkit, as one sorted line for each promise.

`surface.txt` is this script's output for the release. It imports nothing from the tests and
nothing private, so that it runs unchanged on any version: see `make release-fixtures`.
"""

import contextlib
import dataclasses
import inspect
import io
import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import typer

import vaultkit
from vaultkit import Vault, VaultkitError
from vaultkit.cli.app import app

FACT = "---\nname: tea\ndescription: Tea\ntype: user\n---\n{}\n"
HANDOFF = {"agent": "claude", "status": "Done", "next": "Ship", "blockers": "none", "ran": "make"}


def command_lines(command, name):
    """A command's flags, arguments and defaults, and those of its subcommands."""
    required = []
    position = 0
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            position += 1
            labels = [f"argument {position}"]
        else:
            labels = [*parameter.opts, *parameter.secondary_opts]
        if parameter.required:
            required.append(labels[0])
        for label in labels:
            yield f"command {name} {label}: {'flag' if is_flag(parameter) else 'value'}"
            if parameter.multiple or parameter.nargs == -1:
                yield f"command {name} {label}: repeats"
            for choice in getattr(parameter.type, "choices", ()):
                yield f"command {name} {label}: accepts {getattr(choice, 'value', choice)}"
            if not parameter.required:
                # A shell cannot tell None from "", False or ().
                default = getattr(parameter.default, "value", parameter.default) or None
                yield f"command {name} {label}: default {default!r}"
    yield f"requires command {name}: {json.dumps(required)}"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from command_lines(child, f"{name} {child_name}")


def is_flag(parameter):
    return getattr(parameter, "is_flag", False)


def signature_lines(function, name):
    required = []
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"python {name} {parameter.name}: position {position}"
        if parameter.kind != parameter.POSITIONAL_ONLY:
            yield f"python {name} {parameter.name}: keyword"
        if parameter.default is parameter.empty:
            required.append(parameter.name)
        else:
            yield f"python {name} {parameter.name}: default {parameter.default!r}"
    yield f"requires python {name}: {json.dumps(required)}"


def python_lines():
    for name in vaultkit.__all__:
        yield f"python exports {name}"
        exported = getattr(vaultkit, name)
        if dataclasses.is_dataclass(exported):
            for field in dataclasses.fields(exported):
                yield f"python {name} has {field.name}"
    yield from signature_lines(Vault, "Vault")
    yield from signature_lines(VaultkitError, "VaultkitError")
    for name in dir(Vault):
        if not name.startswith("_") and callable(getattr(Vault, name)):
            # `self` shows in the signature, so a static method that stops being one is noticed.
            yield from signature_lines(getattr(Vault, name), f"Vault.{name}")


def shape_lines(value, name):
    """Every key or field in a result, with its type unless it is null."""
    yield name
    if dataclasses.is_dataclass(value):
        if isinstance(value, vaultkit.WriteResult):
            yield f"{name} is WriteResult"
        for field in dataclasses.fields(value):
            yield from shape_lines(getattr(value, field.name), f"{name}.{field.name}")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from shape_lines(item, f"{name}.{key}")
    elif isinstance(value, list | tuple):
        yield f"{name} is {type(value).__name__}"
        for item in value:
            # How many warnings or changed paths there are is no promise.
            if not isinstance(item, str):
                yield from shape_lines(item, f"{name}[]")
    elif isinstance(value, Path):
        yield f"{name} is Path"
    elif value is not None:
        yield f"{name} is {type(value).__name__}"


def git(folder, *args):
    subprocess.run(["git", *map(str, args)], cwd=folder, check=True, capture_output=True)


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


class Scene:
    """A throwaway home with agent memory, a project, and an empty clone for the vault."""

    def __init__(self, home):
        self.home, self.vault, self.shop = home, home / "vault", home / "shop"
        put(home / ".gitconfig", "[user]\nname = Test Person\nemail = test@example.invalid\n")
        for name in list(os.environ):
            if name.startswith(("GIT_", "VAULTKIT_", "CLAUDE", "CODEX")):
                del os.environ[name]
        for name in ("HOME", "USERPROFILE"):
            os.environ[name] = str(home)
        os.environ["XDG_CONFIG_HOME"] = str(home / ".config")
        os.environ["XDG_STATE_HOME"] = str(home / ".local/state")
        os.environ["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(home / "AppData/Local")
        os.environ.update(VAULTKIT_MACHINE="desk", GIT_CONFIG_NOSYSTEM="1")
        os.chdir(home)
        git(home, "init", "--bare", "--initial-branch=main", "remote.git")
        git(home, "clone", "remote.git", "vault")
        (self.vault / ".obsidian").mkdir()
        (home / "archives").mkdir()
        put(self.shop / "cart.py", "TOTAL = 0\n")
        git(self.shop, "init", "--initial-branch=main")
        git(self.shop, "add", "cart.py")
        git(self.shop, "commit", "--message", "Start")
        self.memory = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(home)) / "memory"
        put(self.memory / "MEMORY.md", "- [Tea](tea.md)\n")
        put(self.memory / "tea.md", FACT.format("Green."))

    def add_loose_notes(self):
        put(self.vault / "05-Sessions/2026-01-05-loose.md", "# Loose\n\n[[Nowhere]] [[Index]]\n")
        put(self.vault / "Old.md", "# Old\n")

    def make_conflict(self):
        put(self.vault / "04-Memory/claude-memory/tea.md", FACT.format("Black."))
        git(self.vault, "commit", "--all", "--message", "By hand")
        put(self.memory / "tea.md", FACT.format("White."))

    def lose_remote(self):
        git(self.vault, "remote", "set-url", "origin", self.home / "gone.git")


def command_tour(scene):
    """Run each command, and return the exit codes and the shapes of the replies."""
    lines = []

    def run(label, *args):
        # In this process, as `python -m vaultkit` does it: forty start-ups would be slow.
        sys.argv = ["vaultkit", *label.partition(" (")[0].split(), *map(str, args), "--json"]
        with contextlib.redirect_stdout(io.StringIO()) as output:
            try:
                runpy.run_module("vaultkit", run_name="__main__")
            except SystemExit as ending:
                lines.append(f"exit {label}: {ending.code}")
        reply = json.loads(output.getvalue())
        lines.append(f"json {label}: schema {reply['schema']}")
        if "error" in reply:
            lines.append(f"json {label}: error {reply['error']['code']}")
        lines.extend(shape_lines(reply, f"json {label}: "))
        return reply

    shop = ("--repo", scene.shop)
    run("status (no vault)")
    run("init", scene.vault, "--memory", "~")
    run("update", "Fix the cart", "--body", "Totals were rounded twice.")
    run("update (dry run)", "Plan", "--body", "Nothing yet.", "--dry-run")
    run("update (no push)", "Later", "--body", "Offline.", "--no-push")
    run("update (bad date)", "Plan", "--body", "Nothing yet.", "--date", "soon")
    run("sync (unknown flag)", "--no-such-flag")
    run("check (clean)", "--only", "broken-link")
    scene.add_loose_notes()
    run("check")
    run("report", "--format", "html")
    run("graph")
    run("link")
    run("sync", "--all")
    run("dismiss", "broken-link", "05-Sessions/2026-01-05-loose.md")
    run("search", "cart")
    run("remember", "Coffee", "--type", "user", "--body", "Prefers it without sugar.")
    scene.make_conflict()
    run("sync (conflict)")
    run("resolve", "tea", "--keep", "desk")
    run("restore")
    run("prune", "Old", "--reason", "Done with")
    run("prune (no such note)", "Absent", "--reason", "Done with")
    run("brief (cold start)", "--test", *shop)
    run("handoff", "Fix tax", *shop, *(f"--{key}={value}" for key, value in HANDOFF.items()))
    run("handoff (incomplete)", "Fix tax", *shop)
    run("brief", *shop)
    proposal = run("decide", "Use cents", "--why", "Floats drift", "--consequence", "Integers")
    run("decisions")
    run("confirm", proposal["id"], "--yes")
    run("log", "Checked the feeds", *shop)
    question = run("ask", "May I drop the table?", *shop)
    run("status")
    run("answer", question["id"], "Yes", *shop)
    archive = run("archive", scene.shop, "--project", "shop", "--to", scene.home / "archives")
    run("archive (verify)", "--verify", archive["path"])
    run("setup obsidian")
    run("setup claude", "--dry-run")
    run("setup codex", "--dry-run")
    scene.lose_remote()
    run("update (offline)", "Offline", "--body", "The remote is away.")
    run("demo")
    return lines


def library_tour(scene):
    """Call each method, and return the fields of the results."""
    lines = []

    def call(owner, method, *args, **kwargs):
        result = getattr(owner, method)(*args, **kwargs)
        lines.extend(shape_lines(result, f"result {method}()"))
        return result

    call(Vault, "init", scene.vault, memory=["~"])
    vault = Vault(scene.vault)
    lines.extend(shape_lines(vault.path, "result Vault.path"))
    call(vault, "update", "Fix the cart", "Totals were rounded twice.")
    scene.add_loose_notes()
    for method in ("check", "report", "export_graph", "link"):
        call(vault, method)
    graph = vault.graph()
    lines.append(f"result graph() is {type(graph).__name__}")
    for _, attributes in graph.nodes(data=True):
        lines.extend(shape_lines(attributes, "result graph() node"))
    for _, _, attributes in graph.edges(data=True):
        lines.extend(shape_lines(attributes, "result graph() edge"))
    call(vault, "sync", all=True)
    call(vault, "dismiss", "broken-link", "05-Sessions/2026-01-05-loose.md")
    hits = call(vault, "search", "cart")
    lines.append(f"result search() is a sequence: {[*hits] == [*hits[: len(hits)]]}")
    call(vault, "read", "Index")
    call(vault, "remember", "Coffee", type="user", body="Prefers it without sugar.")
    scene.make_conflict()
    vault.sync()
    call(vault, "resolve", "tea", "desk")
    call(vault, "restore")
    call(vault, "prune", ["Old"], reason="Done with")
    call(vault, "handoff", "Fix tax", repo=scene.shop, **HANDOFF)
    call(vault, "brief", repo=scene.shop)
    proposal = call(vault, "decide", "Use cents", why="Floats drift", consequence="Integers")
    call(vault, "decisions")
    call(vault, "confirm", proposal.id, yes=True)
    call(Vault, "log", "Checked the feeds", repo=scene.shop)
    question = call(Vault, "ask", "May I drop the table?", repo=scene.shop)
    call(vault, "status")
    call(Vault, "answer", question.id, "Yes", repo=scene.shop)
    archive = call(vault, "archive", scene.shop, project="shop", to=scene.home / "archives")
    call(Vault, "verify_archive", archive.path)
    return lines


def main():
    lines = [*command_lines(typer.main.get_command(app), "vaultkit"), *python_lines()]
    start = Path.cwd()
    for tour in (command_tour, library_tour):
        with tempfile.TemporaryDirectory() as folder:
            try:
                lines += tour(Scene(Path(folder).resolve()))
            finally:
                os.chdir(start)
    sys.stdout.write("".join(f"{line}\n" for line in sorted({line.strip() for line in lines})))


if __name__ == "__main__":
    main()
