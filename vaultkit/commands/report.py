"""`report`: the weekly review, with the graph of unlinked sessions."""

import os
from collections.abc import Callable
from pathlib import Path

from vaultkit.commands.start import start_run
from vaultkit.core.base.arguments import PathLike
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import typed_path, write_atomic
from vaultkit.core.base.results.checks import ReportResult
from vaultkit.core.base.results.overview import Overview
from vaultkit.core.context import Context
from vaultkit.core.git.draft import Draft
from vaultkit.core.git.privacy import Privacy
from vaultkit.core.secrets.masker import masked
from vaultkit.services.checks.finding import codes_of
from vaultkit.services.checks.runner import in_order
from vaultkit.services.checks.survey import VaultSurvey
from vaultkit.services.views.overview.gather import gather
from vaultkit.services.views.overview.projects import KnownProjects
from vaultkit.services.views.overview.repositories import repositories_of
from vaultkit.services.views.report.publishable import Publishable
from vaultkit.services.views.report.render import SIGNATURE, TEMPLATES, render
from vaultkit.services.views.report.summary import summarize
from vaultkit.services.views.report.timeline import read_histories, timeline_of

_FORMAT_OF_SUFFIX = {".html": "html", ".htm": "html", ".md": "markdown", ".svg": "svg"}


def report(
    vault: Path,
    format: str | None = None,
    *,
    output: PathLike | None = None,
    dry_run: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> ReportResult:
    """The weekly review, with its graph of unlinked sessions, as `text`, `markdown` or `html`.

    `svg` is the graph alone, for which no repository or memory is read.
    `output` saves it, and its suffix then sets the default format.
    """
    run = start_run(vault, False, dry_run)
    context = run.context
    file = None if output is None else _writable(context, typed_path(output))
    format = format or _FORMAT_OF_SUFFIX.get(file.suffix.lower() if file else "", "text")
    if format not in TEMPLATES:
        raise VaultkitError(
            "bad-format", f'There is no report format "{format}".', f"Use {', '.join(TEMPLATES)}."
        )
    survey = VaultSurvey(context, progress)
    estate = KnownProjects(survey)
    overview, histories = Overview(run.today, (), (), (), (), (), (), {}, (), ()), []
    if format != "svg":
        overview = gather(estate, None, repositories_of(estate, progress))
        histories = read_histories(context, estate.activity, progress)
    summary = summarize(survey, overview, timeline_of(histories, run.today))
    if file and (path := _pushed_as(context, file)):
        summary = Publishable(estate, histories, path).summary(summary, run.today)
    # A secret that a template has cut or escaped would no longer be found.
    summary = masked(summary, context.root)
    text, svg = render(summary, format)
    mirror = (item for project in overview.projects for item in project.findings)
    if file and not run.dry_run:
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomic(file, text.encode())
        except OSError as error:
            raise _bad_output(file, f"cannot be written: {error.strerror}") from error
    return ReportResult(
        format,
        text,
        svg,
        len(summary.sessions),
        summary.unlinked[::-1],  # oldest first
        summary.clusters,
        tuple(in_order([item for item in mirror if item.code in codes_of("mirror")])),
        file,
        run.dry_run,
        summary.warnings,
    )


def _pushed_as(context: Context, file: Path) -> str | None:
    """Return the report's path in the vault, unless it lies outside or git ignores it."""
    if not file.is_relative_to(context.root):
        return None
    path = file.relative_to(context.root).as_posix()
    return None if Privacy(Draft(context.root)).is_ignored(path) else path


def _writable(context: Context, given: Path) -> Path:
    """Return the file to write. In the vault, a report may replace only an earlier report."""
    file = Path(os.path.realpath(given))
    if file.exists() and not file.is_file():
        raise _bad_output(given, "is not an ordinary file")
    in_vault = file.is_relative_to(context.root) or given.absolute().is_relative_to(context.root)
    if in_vault and file.exists():
        try:
            with file.open("rb") as stream:
                start = stream.read(2_000)
        except OSError as error:
            raise _bad_output(given, f"cannot be read: {error.strerror}") from error
        if start and SIGNATURE.encode() not in start:
            raise _bad_output(given, "is in the vault, and is not an earlier report")
    return file


def _bad_output(file: Path, problem: str) -> VaultkitError:
    return VaultkitError("bad-output", f"{file} {problem}.", "Give --output another file.")
