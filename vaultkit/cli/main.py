"""The entry point, and the one place where an error becomes a message and an exit code.

Typer and the commands are imported late, because a hook must start without them.
"""

import gc
import io
import os
import sys
from pathlib import Path
from typing import NoReturn

from vaultkit.cli.hook import run_hook
from vaultkit.errors import VaultkitError


def main() -> NoReturn:
    gc.set_threshold(200_000)  # imports and scans make many objects, and few cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    _leave_deleted_folder()
    match sys.argv[1:]:
        case ["hook", "session-start" | "session-end" as event]:
            run_hook(event, None)
        case ["hook", "session-start" | "session-end" as event, "--vault", vault]:
            run_hook(event, vault)
    code = run(sys.argv[1:])
    gc.freeze()  # or Python walks every object once more on its way out
    sys.exit(code)


def _leave_deleted_folder() -> None:
    """An agent may remove its worktree, and then write about it."""
    try:
        Path.cwd()
    except FileNotFoundError:
        above = Path(os.environ.get("PWD", "")).parents
        os.chdir(next((f for f in above if f.is_absolute() and f.is_dir()), os.sep))


def run(args: list[str]) -> int:
    import typer

    from vaultkit.cli.app import app
    from vaultkit.cli.output import print_json, say

    # After `--` everything is the user's text.
    flags = args[: args.index("--")] if "--" in args else args
    args = [arg for arg in flags if arg != "--debug"] + args[len(flags) :]
    try:
        command = typer.main.get_command(app)
        code = command.main(args, standalone_mode=False, windows_expand_args=False)
        return code if isinstance(code, int) else 0
    except Exception as error:
        if "--debug" in flags:
            import traceback

            traceback.print_exc()
        problem, code = _explain(error)
    if "--json" in flags:
        print_json({"error": {key: getattr(problem, key) for key in ("code", "message", "fix")}})
    else:
        say(f"error: {problem.message}", color="red", stream=sys.stderr)
        say(f"fix: {problem.fix}", stream=sys.stderr)
    return code


def _explain(error: Exception) -> tuple[VaultkitError, int]:
    import typer

    from vaultkit.cli.output import CRASHED, REFUSED

    if isinstance(error, VaultkitError):
        return error, REFUSED
    if isinstance(error, typer.Abort):
        return VaultkitError("cancelled", "Cancelled.", "Run the command again."), REFUSED
    if hasattr(error, "format_message"):  # typer does not export its usage error
        context = getattr(error, "ctx", None)
        fix = f"See `{context.command_path if context else 'vaultkit'} --help`."
        return VaultkitError("usage", error.format_message(), fix), REFUSED
    fix = "Run it again with --debug for the details."
    if isinstance(error, OSError):
        fix = "Check free space and permissions, then run it again."
    return VaultkitError("unexpected", f"{type(error).__name__}: {error}", fix), CRASHED
