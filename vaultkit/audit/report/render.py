"""The report as text, Markdown and HTML. None holds a link that Obsidian would count, so a
report that is saved in the vault leaves its subjects as unlinked as they were."""

import os
import re
from functools import partial
from pathlib import Path
from urllib.parse import quote

import jinja2

from vaultkit.audit.report import picture
from vaultkit.audit.report.summary import Summary, UnlinkedSession
from vaultkit.graph.export import mermaid_text, xml_safe
from vaultkit.notes.names import stem_of
from vaultkit.text import one_line, plural

TEMPLATES = {"text": "report.txt", "markdown": "report.md", "html": "report.html"}
# Every format has these words near its start.
SIGNATURE = "Made by vaultkit report"
MOST_NAMES = 8
MOST_CLUSTERS = 20
MOST_IN_MERMAID = 25
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>#|$%&~=^!]")


def render(summary: Summary, format: str) -> tuple[str, str]:
    """The report, and its picture alone."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=jinja2.select_autoescape(("html", "svg")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "clipped": picture.clipped,
        "code": _code_span,
        "line": one_line,
        "markdown": _markdown_text,
        "mermaid": mermaid_text,
        "plural": plural,
        "reach": _reach,
        "stem": stem_of,
        "url": partial(_obsidian_url, summary.vault),
    }
    layout = picture.lay_out(summary.sessions)
    svg = environment.get_template("picture.svg").render(
        summary=summary, picture=layout, at=picture
    )
    text = environment.get_template(TEMPLATES[format]).render(
        summary=summary,
        headline=_headline(summary),
        svg=svg,
        signature=SIGNATURE,
        most_names=MOST_NAMES,
        most_clusters=MOST_CLUSTERS,
        most_in_mermaid=MOST_IN_MERMAID,
    )
    if format == "text":  # it may be redirected into a note, and a title may hold a link
        text = re.sub(r"(?<=\[)(?=\[)|(?<=\])(?=\()", " ", text)
    return xml_safe(text), xml_safe(svg)


def _headline(summary: Summary) -> str:
    states = [session.state for session in summary.sessions]
    total, unlinked = plural(len(states), "session"), len(summary.unlinked)
    if not states:
        return "There are no session notes."
    if "unchecked" in states:
        return f"{total}, not checked."
    if unlinked:
        verdict = f"{unlinked:,} of {total} {'has' if unlinked == 1 else 'have'} no link"
    else:
        verdict = f"{states.count('linked'):,} of {total} {'has' if len(states) == 1 else 'have'}"
        verdict += " a link"
    dismissed = states.count("dismissed")
    aside = f" {plural(dismissed, 'unlinked session')} dismissed." if dismissed else ""
    return f"{verdict} from {summary.index}.{aside}"


def _reach(session: UnlinkedSession) -> str:
    return "only through other notes" if session.reachable else "no"


def _obsidian_url(vault: str, path: str) -> str:
    name, file = (quote(os.fsencode(part), safe="") for part in (vault, path))
    return f"obsidian://open?vault={name}&file={file}"


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", one_line(text))


def _code_span(text: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return ticks + padding + re.sub(r"[\r\n]", " ", text) + padding + ticks
