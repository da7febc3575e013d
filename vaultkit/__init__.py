"""Keep coding agents' memory in an Obsidian vault under git. Start with `Vault`."""

from importlib import import_module
from typing import TYPE_CHECKING

from vaultkit.core.base.errors import VaultkitError

__version__ = "0.2.0"
__all__ = [
    "ArchiveResult",
    "Brief",
    "BriefSource",
    "Candidate",
    "CheckResult",
    "CloseResult",
    "DecisionResult",
    "DismissResult",
    "EntryResult",
    "Evidence",
    "Finding",
    "FixResult",
    "Fixed",
    "GraphExport",
    "GraphLink",
    "HandoffResult",
    "Hit",
    "InitResult",
    "LinkResult",
    "MachineStatus",
    "NoteText",
    "OpenQuestion",
    "Overview",
    "ProjectHealth",
    "ProjectMemory",
    "Proposal",
    "Proposals",
    "PruneResult",
    "Question",
    "RecentSession",
    "RecheckResult",
    "RememberResult",
    "ReportResult",
    "ResolveResult",
    "RestoreResult",
    "SearchResult",
    "Status",
    "SyncResult",
    "Thread",
    "UnlinkedSession",
    "Unmirrored",
    "UpdateResult",
    "Vault",
    "VaultkitError",
    "WriteResult",
    "__version__",
]

if TYPE_CHECKING:
    import networkx

    from vaultkit.core.base.results import WriteResult
    from vaultkit.core.base.results.checks import (
        CheckResult,
        DismissResult,
        Evidence,
        Finding,
        Fixed,
        FixResult,
        RecheckResult,
        ReportResult,
        UnlinkedSession,
    )
    from vaultkit.core.base.results.handoffs import (
        ArchiveResult,
        Brief,
        BriefSource,
        CloseResult,
        DecisionResult,
        EntryResult,
        HandoffResult,
        Proposal,
        Proposals,
        Question,
        Thread,
    )
    from vaultkit.core.base.results.memory import (
        ProjectMemory,
        PruneResult,
        RememberResult,
        ResolveResult,
        RestoreResult,
        Unmirrored,
    )
    from vaultkit.core.base.results.overview import (
        OpenQuestion,
        Overview,
        ProjectHealth,
        RecentSession,
    )
    from vaultkit.core.base.results.reading import (
        GraphExport,
        GraphLink,
        Hit,
        NoteText,
        SearchResult,
    )
    from vaultkit.core.base.results.sessions import LinkResult, SyncResult, UpdateResult
    from vaultkit.core.base.results.state import Candidate, InitResult, MachineStatus, Status
    from vaultkit.vault import Vault

    _Graph = networkx.MultiDiGraph[str]
else:
    # Imported on first use, since every command and hook pays for this module.
    _RESULTS = ("checks", "reading", "sessions", "memory", "handoffs", "state", "overview")
    _HOMES = ("vault", "core.base.results", *(f"core.base.results.{name}" for name in _RESULTS))

    def __getattr__(name: str) -> object:
        if name == "_Graph":  # what `Vault.graph` returns
            return import_module("networkx").MultiDiGraph
        if name in __all__:
            for home in _HOMES:
                if found := getattr(import_module(f"vaultkit.{home}"), name, None):
                    return found
        raise AttributeError(f"module 'vaultkit' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
