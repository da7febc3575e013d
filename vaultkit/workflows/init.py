"""`init`: create a vault or adopt one. It can be repeated, and overwrites nothing."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vaultkit.admission import scanner
from vaultkit.config import CONFIG_NAME, EXTERNAL, FORMAT, Settings, load_settings, parse_settings
from vaultkit.context import Context, enclosing_vault, find_vault
from vaultkit.continuity.layout import create_missing, infer_tag, skeleton
from vaultkit.errors import VaultkitError
from vaultkit.files import read_if_present, typed_path
from vaultkit.gitsync.branch import remember_branch
from vaultkit.gitsync.change import Change, Edit
from vaultkit.gitsync.create import create_repository
from vaultkit.gitsync.draft import writable
from vaultkit.gitsync.objects import ignored_paths
from vaultkit.gitsync.repo import Repo
from vaultkit.graph.index import load_index
from vaultkit.graph.layout import detect_layout
from vaultkit.machine import load_machine, save_machine
from vaultkit.memory.sources import Unmirrored, new_sources, unmirrored
from vaultkit.results import WriteResult
from vaultkit.tomlfile import edit_toml
from vaultkit.workflows.save import queue_for, save, with_fixed_name

_CONFIG_START = b"# vaultkit's settings for this vault, shared by every machine.\n"
_INDEX = b"# Index\n\n## Sessions\n"
_GITIGNORE = b".obsidian/workspace*.json\n.trash/\n.DS_Store\n"
_MESSAGE = "vaultkit: set up the vault"
_REPORTED = ("index", "sub_indexes", "sessions", "mirror", "sources", "continuity")
PathLike = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class InitResult(WriteResult):
    vault: Path
    is_new: bool
    is_default: bool
    machine: str
    index: str
    sub_indexes: tuple[str, ...]
    sessions: str
    mirror: str
    sources: tuple[str, ...]
    continuity: str
    detected: tuple[str, ...]  # the settings that came from the vault's own layout
    unmirrored: tuple[Unmirrored, ...]


@dataclass(frozen=True, kw_only=True)
class Choices:
    memory: Sequence[PathLike]
    all_memory: bool
    continuity: PathLike | None
    fallback: PathLike | None
    name: str | None
    branch: str | None
    default: bool


def init(path: PathLike | None, choices: Choices, *, push: bool, dry_run: bool) -> InitResult:
    root = _folder(path, publishes=bool(choices.memory or choices.all_memory))
    is_new = not root.exists() or all(p.name in (".git", ".DS_Store") for p in root.iterdir())
    before = read_if_present(root / CONFIG_NAME)
    detected = detect_layout(load_index(root)) if before is None and not is_new else {}
    drive = _absolute(choices.continuity)
    after, warnings = _settings_file(root, before, detected, choices, drive)
    settings = parse_settings(after, root)
    edits = _new_files(root, settings, with_skeleton=bool(drive and drive.is_relative_to(root)))
    edits += [Edit(CONFIG_NAME, before, after)] * (after != before)
    context = Context(root, settings, load_machine())
    _check_branch(root, choices.branch)
    if edits and not is_new:
        save(context, Change(_MESSAGE, edits=tuple(edits)), dry_run=True)
    if drive and settings.continuity == EXTERNAL:
        create_missing(drive, dry_run)  # the last step that can refuse, and the first to write
    if not dry_run:
        scanner.prepare()  # now, and not in the middle of an agent's first update
        repo = _prepare(root, settings, choices.branch, is_new)
        edits += [Edit(".gitignore", None, _GITIGNORE)] * is_new
        context = with_fixed_name(_with_machine_settings(context, choices, drive), dry_run)
    result = WriteResult(changed=tuple(edit.path for edit in edits), dry_run=dry_run)
    if not dry_run and (edits or queue_for(context, repo).read()[0]):
        change = Change(_MESSAGE, edits=tuple(edits)) if edits else None
        result = save(context, change, push=push).result
    if not is_new and settings.index not in result.changed:
        warnings += _index_warnings(context)
    return InitResult(
        vault=root,
        is_new=is_new,
        is_default=context.machine.default_vault in (root, None),
        machine=context.machine.name,
        **{key: getattr(settings, key) for key in _REPORTED},
        detected=tuple(detected),
        unmirrored=unmirrored(settings),
        **vars(replace(result, warnings=(*warnings, *result.warnings))),
    )


def _absolute(path: PathLike | None) -> Path | None:
    return None if path is None else Path(os.path.abspath(typed_path(path)))  # noqa: PTH100


def _unnamed_folder(publishes: bool) -> Path:
    """The usual vault. Here, if there is none or this looks like another."""
    here = Path.cwd()
    if os.getenv("VAULTKIT_VAULT") or enclosing_vault(here):
        return find_vault()
    default = load_machine().default_vault
    marks = (".obsidian", Settings.sessions)
    is_vault = any((here / mark).exists() for mark in marks) or not any(here.iterdir())
    if default and is_vault and publishes:
        raise VaultkitError(
            "no-vault",
            f"Memory could be published in this folder or in the default vault, {default}.",
            "Name the vault: `vaultkit init PATH --memory …`.",
        )
    return find_vault() if default and not is_vault else here


def _folder(path: PathLike | None, publishes: bool) -> Path:
    root = typed_path(_unnamed_folder(publishes) if path is None else path).resolve()
    if root == Path.home().resolve() or root.is_file():
        what = "a file" if root.is_file() else "the home folder"
        raise VaultkitError(
            "no-vault", f"{root} is {what}, not a vault.", "Name one: `vaultkit init ~/vault`."
        )
    return root


def _settings_file(
    root: Path,
    before: bytes | None,
    detected: dict[str, object],
    choices: Choices,
    drive: Path | None,
) -> tuple[bytes, list[str]]:
    data = before
    if data is None:
        defaults = load_settings(root)
        usual = {key: getattr(defaults, key) for key in ("index", "sessions", "mirror", "archive")}
        data = edit_toml(_CONFIG_START, {"format": FORMAT, **usual, **detected})
    settings = parse_settings(data, root)
    added, warnings = new_sources(settings, choices.memory, choices.all_memory)
    values: dict[str, object] = {}
    if added or (before is None and settings.sources):
        values["sources"] = [*settings.sources, *added]
    if drive:
        is_inside = drive.is_relative_to(root)
        values["continuity"] = drive.relative_to(root).as_posix() if is_inside else EXTERNAL
    has_handoffs = drive or "continuity" in detected
    if has_handoffs and not settings.handoff_tag:
        values["handoff_tag"] = infer_tag(drive or root / settings.continuity) or None
    values = {k: v for k, v in values.items() if v not in (None, getattr(settings, k))}
    return (edit_toml(data, values) if values else data), warnings


def _new_files(root: Path, settings: Settings, with_skeleton: bool) -> list[Edit]:
    wanted = {settings.index: _INDEX}
    if with_skeleton:
        wanted |= {f"{settings.continuity}/{k}": v.encode() for k, v in skeleton().items()}
    writable(root, f"{settings.sessions}/note.md")
    return [Edit(p, None, data) for p, data in wanted.items() if not writable(root, p).exists()]


def _check_branch(root: Path, branch: str | None) -> None:
    repo = Repo.find(root) if branch and root.exists() else None
    if branch and not (
        repo and (branch == repo.branch() or repo.commit_at(f"refs/heads/{branch}"))
    ):
        raise VaultkitError(
            "no-branch", f"The vault has no branch {branch}.", "`git branch` lists them."
        )


def _prepare(root: Path, settings: Settings, branch: str | None, is_new: bool) -> Repo | None:
    try:
        (root / settings.sessions).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        problem = f"{error.filename} cannot be created: {error.strerror}."
        raise VaultkitError("cannot-write", problem, "Choose a folder that you own.") from error
    repo = Repo.find(root)
    # A home folder may be a repository of dotfiles that ignores everything else.
    if is_new and (
        repo is None or ignored_paths(repo, [CONFIG_NAME, settings.index, ".gitignore"])
    ):
        create_repository(root)
        repo = Repo.find(root)
    if repo and branch:
        remember_branch(repo, branch)
    return repo


def _with_machine_settings(context: Context, choices: Choices, drive: Path | None) -> Context:
    old = context.machine.default_vault
    is_default = choices.default or old is None
    values = {
        "name": choices.name,
        "default_vault": context.root if is_default else None,
        "continuity": drive if context.settings.continuity == EXTERNAL else None,
        "fallback": _absolute(choices.fallback),
    }
    given = {key: str(value) for key, value in values.items() if value}
    return replace(context, machine=save_machine(given)) if given else context


def _index_warnings(context: Context) -> list[str]:
    index, repo = context.settings.index, Repo.find(context.root)
    if repo is None or repo.holds(index):
        return []
    return [
        f"{index} is not in git yet. Commit it: `vaultkit sync --include {shlex.quote(index)}`."
    ]
