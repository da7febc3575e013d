"""The mirror refresh as a job of the write path."""

from dataclasses import dataclass, field, replace

from vaultkit.context import Context
from vaultkit.gitsync.draft import Draft
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.refresh import Refreshed, refresh
from vaultkit.results import WriteResult


@dataclass
class MirrorJob:
    context: Context
    warnings: list[str] = field(default_factory=list)
    complete: bool = True

    def __call__(self, draft: Draft) -> str:
        context = self.current_context()
        if context.settings.sources:
            self.note(refresh(Mirror(context, draft)))
        return f"vaultkit: mirror agent memory from {context.machine.name}"

    def current_context(self) -> Context:
        """A pull may just have brought new sources or a dismissal."""
        return replace(Context.load(self.context.root), machine=self.context.machine)

    def note(self, refreshed: Refreshed) -> None:
        self.warnings += refreshed.warnings
        self.complete &= refreshed.complete

    def added_to(self, result: WriteResult) -> WriteResult:
        warnings = tuple(dict.fromkeys((*result.warnings, *self.warnings)))
        return replace(result, warnings=warnings, finished=result.finished and self.complete)
