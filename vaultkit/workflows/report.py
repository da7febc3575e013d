"""`vaultkit report`: the graph report of unlinked sessions."""

import os
from dataclasses import dataclass
from pathlib import Path

from vaultkit.audit.finding import MIRROR_HEALTH, Finding
from vaultkit.audit.report.render import SIGNATURE, TEMPLATES, render
from vaultkit.audit.report.summary import UnlinkedSession, summarize
from vaultkit.audit.survey import Survey
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.files import typed_path, write_atomic
from vaultkit.graph.index import Progress
from vaultkit.workflows.check import find_all, is_dismissed

_FORMAT_OF_SUFFIX = {".html": "html", ".htm": "html", ".md": "markdown"}


@dataclass(frozen=True)
class ReportResult:
    """`text` is the report in its `format`, and `svg` its picture. `sessions` counts them all."""

    format: str
    text: str
    svg: str
    sessions: int
    unlinked: tuple[UnlinkedSession, ...]
    clusters: tuple[tuple[str, ...], ...]
    mirror: tuple[Finding, ...]
    output: Path | None
    dry_run: bool
    warnings: tuple[str, ...]


def report(
    context: Context,
    format: str | None,
    output: str | os.PathLike[str] | None,
    dry_run: bool,
    progress: Progress | None,
) -> ReportResult:
    file = None if output is None else _writable(context, typed_path(output))
    format = format or _FORMAT_OF_SUFFIX.get(file.suffix.lower() if file else "", "text")
    if format not in TEMPLATES:
        raise VaultkitError(
            "bad-format", f'There is no report format "{format}".', f"Use {', '.join(TEMPLATES)}."
        )
    survey = Survey(context, progress)
    mirror = [x for x in find_all(survey, MIRROR_HEALTH) if not is_dismissed(context.settings, x)]
    summary = summarize(survey, mirror, is_mirror_checked=not survey.warnings)
    text, svg = render(summary, format)
    if file and not dry_run:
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
        summary.unlinked,
        summary.clusters,
        summary.mirror,
        file,
        dry_run,
        summary.warnings,
    )


def _writable(context: Context, given: Path) -> Path:
    """In the vault, a report replaces only an earlier report."""
    file = Path(os.path.realpath(given))
    if file.exists() and not file.is_file():
        raise _bad_output(given, "is not an ordinary file")
    in_vault = file.is_relative_to(context.root) or given.absolute().is_relative_to(context.root)
    if in_vault and file.exists():
        try:
            with file.open("rb") as stream:
                start = stream.read(500)
        except OSError as error:
            raise _bad_output(given, f"cannot be read: {error.strerror}") from error
        if start and SIGNATURE.encode() not in start:
            raise _bad_output(given, "is in the vault, and is not an earlier report")
    return file


def _bad_output(file: Path, problem: str) -> VaultkitError:
    return VaultkitError("bad-output", f"{file} {problem}.", "Give --output another file.")
