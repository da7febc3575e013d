"""What `init` does about agent memory on this machine, once the vault's settings are saved."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from vaultkit.context import Context
from vaultkit.gitsync.draft import Draft
from vaultkit.gitsync.outcome import Job
from vaultkit.machine import Machine, safe_name, save_machine
from vaultkit.memory import machines
from vaultkit.memory.choosing import PathLike, SourceChoice, choose_sources
from vaultkit.memory.ledger import open_ledger, read_ledger
from vaultkit.memory.mirror import Mirror, changing
from vaultkit.writing.mirroring import MirrorJob, require_accepted
from vaultkit.writing.run import Run


@dataclass(frozen=True, kw_only=True)
class MemoryOptions:
    """The options of `init` that concern memory. `auto_sync` is None where it was not given."""

    memory: Sequence[PathLike] = ()
    all_memory: bool = False
    no_memory: Sequence[PathLike] = ()
    auto_sync: bool | None = None
    retire: str | None = None
    name: str | None = None


@dataclass
class MemorySetup:
    """Used in order: `plan`, `check`, `store` and, after the settings file is saved, `finish`."""

    options: MemoryOptions
    choice: SourceChoice
    moves_record: bool = False
    retired: machines.Retired = field(default_factory=machines.Retired)

    @classmethod
    def plan(cls, context: Context, options: MemoryOptions) -> "MemorySetup":
        """Work out the sources to add, from the settings as they were."""
        choice = choose_sources(context, options.memory, options.all_memory, options.no_memory)
        return cls(options, choice)

    def check(self, run: Run) -> None:
        """Refuse a name that is taken, or a machine that cannot be retired. Nothing is written."""
        run.warn(*self.choice.warnings)
        if run.dry_run:  # which stores nothing, but must report as if it had
            run.use(replace(run.context, machine=self._as_chosen(run.context)))
        if self.options.name and run.context.settings.sources:
            self.moves_record = machines.check_new_name(run.context, safe_name(self.options.name))
        if self.options.retire:
            if run.context.memory_left_out:
                require_accepted(run, "No machine was retired.")
            mirror = Mirror.read(run.context)
            machines.check_retirable(mirror, self.options.retire)
            self.retired = machines.retire(mirror, self.options.retire)

    def store(self, run: Run) -> None:
        """Save this machine's choices. The machine must still have its former name."""
        context, chosen = run.context, self._as_chosen(run.context)
        name = safe_name(self.options.name or context.machine.name)
        if context.machine.name_is_fixed and name != context.machine.name:
            machines.note_former_name(context)
        if self.choice.chosen:
            with open_ledger(context) as ledger:
                ledger.chosen |= self.choice.chosen
        if chosen != context.machine:
            values = {
                "auto_sync": chosen.auto_sync,
                "all_memory": chosen.all_memory and str(chosen.all_memory),
                "no_memory": list(chosen.no_memory) or None,
            }
            run.use(replace(context, machine=save_machine(values)))

    def finish(self, run: Run) -> None:
        """Bring the machines' records into line with a new name, a stop or a retirement."""
        mirroring = MirrorJob(run)
        jobs: list[Job] = []
        is_renamed = self.moves_record and read_ledger(run.context).former_name != run.machine
        if is_renamed or self.choice.stops_a_claimed_source:
            jobs.append(mirroring)
        if self.options.retire:
            jobs.append(lambda draft: self._retire(mirroring, draft))
        if jobs:
            run.save(jobs=jobs)

    def _retire(self, mirroring: MirrorJob, draft: Draft) -> str:
        machine = self.options.retire or ""
        with changing(mirroring.run.latest_context(), draft, dry_run=False) as mirror:
            self.retired = machines.retire(mirror, machine)
            mirroring.refresh(mirror)
        return f"vaultkit: retire the machine {machine}"

    def _as_chosen(self, context: Context) -> Machine:
        machine = replace(context.machine, no_memory=tuple(self.choice.no_memory))
        if self.options.auto_sync is not None:
            machine = replace(machine, auto_sync=self.options.auto_sync)
        if not machine.auto_sync:
            return replace(machine, all_memory=None)
        return replace(machine, all_memory=context.root) if self.options.all_memory else machine
