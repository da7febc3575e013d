"""The link graph, the audit and the report."""

import datetime
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from vaultkit.vault.base import VaultBase

if TYPE_CHECKING:
    import networkx

    from vaultkit.workflows.check import CheckResult
    from vaultkit.workflows.dismiss import DismissResult
    from vaultkit.workflows.graph import GraphExport
    from vaultkit.workflows.report import ReportResult


class GraphMethods(VaultBase):
    def check(
        self,
        only: Iterable[str] | str | None = None,
        *,
        progress: Callable[[int, int], None] | None = None,
    ) -> "CheckResult":
        """Audit links, sessions, memory and git, with no network and no write to the vault.

        `only` limits it to some finding codes. `progress` is told the notes read and their total.
        """
        from vaultkit.workflows.check import check

        return check(self._context(), only, progress)

    def dismiss(
        self,
        code: str,
        subject: str | os.PathLike[str],
        *,
        until: datetime.date | str | None = None,
        push: bool = True,
        dry_run: bool = False,
    ) -> "DismissResult":
        """Silence the `code` findings whose path or target is `subject`, through `until`.

        It is kept in `vaultkit.toml`, committed and pushed.
        """
        from vaultkit.workflows.dismiss import dismiss

        return dismiss(self._context(), code, subject, until, push=push, dry_run=dry_run)

    def report(
        self,
        format: str | None = None,
        *,
        output: str | os.PathLike[str] | None = None,
        dry_run: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> "ReportResult":
        """Unlinked sessions, cut-off clusters and mirror health, as `text`, `markdown` or `html`.

        `output` saves it, and its suffix then sets the default format.
        """
        from vaultkit.workflows.report import report

        return report(self._context(), format, output, dry_run, progress)

    def graph(
        self, *, around: str | os.PathLike[str] | None = None, depth: int = 1
    ) -> "networkx.MultiDiGraph[str]":
        """Notes, canvases and linked attachments by path, with an edge for each resolved link.

        Nodes have `kind`, `title` and, if dated, `date`. Edges have `kind`, `text` and `line`.
        `around` keeps what is within `depth` links of one note, in either direction.
        """
        from vaultkit.workflows.graph import graph

        return graph(self._context(), around, depth)

    def export_graph(
        self, format: str = "json", *, around: str | os.PathLike[str] | None = None, depth: int = 1
    ) -> "GraphExport":
        """Every link, unresolved ones too, and for `graphml` or `mermaid` the document."""
        from vaultkit.workflows.graph import export_graph

        return export_graph(self._context(), format, around, depth)

    def to_obsidiantools(self) -> Any:
        """A connected `obsidiantools.api.Vault` with our links. Needs the `analysis` extra."""
        from vaultkit.graph.bridge import to_obsidiantools
        from vaultkit.graph.index import load_index

        return to_obsidiantools(load_index(self.path))
