"""Mirroring for a write whose own work is not memory. The code for it is slow to import."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from vaultkit.core.git.draft import Draft
from vaultkit.services.saving.run import Run

if TYPE_CHECKING:
    from vaultkit.services.saving.mirroring import MirrorJob


@dataclass
class LazyMirrorJob:
    """Acts as a `MirrorJob`, which it makes only once the settings speak of memory."""

    run: Run
    _job: "MirrorJob | None" = None

    def __call__(self, draft: Draft) -> str:
        if self._job is None:
            context = self.run.latest_context()  # a pull may have brought the first source
            if not (context.settings.sources or context.consent.takes_later_projects):
                return ""
            from vaultkit.services.saving.mirroring import MirrorJob

            self._job = MirrorJob(self.run)
        return self._job(draft)

    @property
    def retracted(self) -> set[str]:
        return self._job.retracted if self._job else set()

    def finish(self) -> None:
        if self._job:
            self._job.finish()
