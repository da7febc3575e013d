"""`Vault`, the library's entry point. Its methods are the functions in `commands/`."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from vaultkit import commands
from vaultkit.core.base.arguments import PathLike, require_utf8
from vaultkit.core.context import find_vault

P = ParamSpec("P")
R = TypeVar("R")


class Command(Generic[P, R]):
    """A method of `Vault`, made from a command whose first parameter is the vault's path.

    The method has the command's other parameters and its docstring. `load` imports the command,
    and runs only when the method is used, which keeps start-up short.
    """

    def __init__(self, load: Callable[[], Callable[Concatenate[Path, P], R]]) -> None:
        self._load = load

    def __get__(self, vault: "Vault | None", owner: type) -> Callable[P, R]:
        command: Callable[..., R] = self._load()

        @wraps(command)
        def method(vault: Vault, /, *args: Any, **kwargs: Any) -> R:
            return _call(command, vault.path, (vault.path, *args), kwargs)

        return cast(Callable[P, R], MethodType(method, vault) if vault else method)


class StaticCommand(Generic[P, R]):
    """Like `Command`, for one that needs no vault."""

    def __init__(self, load: Callable[[], Callable[P, R]]) -> None:
        self._load = load

    def __get__(self, vault: "Vault | None", owner: type) -> Callable[P, R]:
        command = self._load()
        return wraps(command)(lambda *args, **kwargs: _call(command, None, args, kwargs))


class Vault:
    """An Obsidian vault. Without a path: `VAULTKIT_VAULT`, the enclosing vault, the default."""

    path: Path

    def __init__(self, path: PathLike | None = None) -> None:
        self.path = find_vault(path)
        # On the class, `init` takes any path. On an instance, it must default to this vault.
        vars(self)["init"] = partial(_init_at, self.path)

    def __repr__(self) -> str:
        return f"Vault({str(self.path)!r})"

    update = Command(lambda: commands.update.update)
    sync = Command(lambda: commands.sync.sync)
    link = Command(lambda: commands.link.link)
    status = Command(lambda: commands.status.status)
    overview = Command(lambda: commands.overview.overview)
    check = Command(lambda: commands.check.check)
    fix = Command(lambda: commands.fix.fix)
    recheck = Command(lambda: commands.recheck.recheck)
    dismiss = Command(lambda: commands.dismiss.dismiss)
    report = Command(lambda: commands.report.report)
    graph = Command(lambda: commands.graph.graph)
    export_graph = Command(lambda: commands.graph.export_graph)
    to_obsidiantools = Command(lambda: commands.graph.to_obsidiantools)
    search = Command(lambda: commands.search.search)
    read = Command(lambda: commands.read.read)
    restore = Command(lambda: commands.restore.restore)
    resolve = Command(lambda: commands.resolve.resolve)
    prune = Command(lambda: commands.prune.prune)
    remember = Command(lambda: commands.remember.remember)
    handoff = Command(lambda: commands.handoff.handoff)
    close = Command(lambda: commands.close.close)
    brief = Command(lambda: commands.brief.brief)
    decide = Command(lambda: commands.decide.decide)
    decisions = Command(lambda: commands.decisions.decisions)
    confirm = Command(lambda: commands.confirm.confirm)
    archive = Command(lambda: commands.archive.archive)

    init = StaticCommand(lambda: commands.init.init)
    check_repo = StaticCommand(lambda: commands.check.check_repo)
    fix_repo = StaticCommand(lambda: commands.fix.fix_repo)
    recheck_repo = StaticCommand(lambda: commands.recheck.recheck_repo)
    verify_archive = StaticCommand(lambda: commands.archive.verify_archive)
    log = StaticCommand(lambda: commands.log.log)
    ask = StaticCommand(lambda: commands.ask.ask)
    answer = StaticCommand(lambda: commands.answer.answer)


def _init_at(own: Path, path: PathLike | None = None, **options: Any) -> object:
    return Vault.init(own if path is None else path, **options)


def _call(
    command: Callable[..., R], vault: Path | None, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> R:
    """Run a command. Its texts must be UTF-8, and the secrets in its reply or error are masked."""
    from vaultkit.core.secrets.replies import masked_call  # slow to load

    positional = dict(zip(command.__code__.co_varnames, args, strict=False))
    for name, value in (positional | kwargs).items():
        is_path = "Path" in str(command.__annotations__.get(name))  # which may hold any byte
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, str) and not is_path:
                require_utf8(item, f"The text given for `{name}`")
    return masked_call(partial(command, *args, **kwargs), vault)
