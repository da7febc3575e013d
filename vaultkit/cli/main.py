"""The entry point, and the one place where an error becomes a message and an exit code."""

import io
import os
import sys
from typing import Annotated, NoReturn

import typer

import vaultkit
from vaultkit.cli import continuity, graph, integrations, memory, search, sessions, start
from vaultkit.cli.output import CRASHED, REFUSED, print_json, say
from vaultkit.errors import VaultkitError

app = typer.Typer(
    help="Keep your coding agents' memory in an Obsidian vault under git.",
    epilog="Start with `vaultkit demo`, then `vaultkit init PATH`. Add --debug for a traceback.",
    context_settings={"help_option_names": ["-h", "--help"]},
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (start, sessions, graph, search, memory, continuity, integrations):
    app.add_typer(group.app)


@app.callback(invoke_without_command=True)
def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version or context.invoked_subcommand is None:
        say(f"vaultkit {vaultkit.__version__}" if version else context.get_help())
        raise typer.Exit


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    sys.exit(run(sys.argv[1:]))


def run(args: list[str]) -> int:
    # After `--` everything is the user's text.
    flags = args[: args.index("--")] if "--" in args else args
    args = [arg for arg in flags if arg != "--debug"] + args[len(flags) :]
    try:
        command = typer.main.get_command(app)
        code = command.main(args, standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
        return code if isinstance(code, int) else 0
    except BrokenPipeError:  # `vaultkit check | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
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
