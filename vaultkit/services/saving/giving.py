"""Gives facts that were edited in the vault to this machine's agent."""

from collections.abc import Collection

from vaultkit.content.memory.comparing import say_the_same
from vaultkit.content.memory.decision import Action
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.mirror import Mirror
from vaultkit.content.memory.restoring import restorable
from vaultkit.services.saving.mirroring import MirrorJob, RestoreJob


def give(mirroring: MirrorJob, paths: Collection[str]) -> RestoreJob:
    """Restore just these copies, after the save that committed them and ran `mirroring`.

    It answers no question about a missing or damaged fact, and says which copies were not given.
    """
    run, job = mirroring.run, RestoreJob(mirroring, only=paths, is_edit=True)
    if not (paths and run.took_effect):
        return job
    job.save(mirroring)
    mirror = Mirror.read(run.latest_context())
    for path in paths:
        if path not in job.restored and (why := _why_not_given(mirror, path)):
            run.warn(f"{path} was not given to the agent: {why}")
    return job


def _why_not_given(mirror: Mirror, path: str) -> str | None:
    """Say why the agent lacks a copy's text, or return None if it has that or a later one."""
    survey, name = mirror.holding(path) or (None, "")
    if survey is None or name not in survey.on_disk:
        return None
    copy = survey.copy(name)
    if say_the_same(copy, survey.memory.files.get(name)):
        return None
    if not any(one is survey for one in restorable(mirror, is_automatic=False)):
        return "its project's memory is not kept on this machine."
    if survey.has_own_conflict(name) or survey.action(name) is Action.CONFLICT:
        return "the agent has changed the same lines. `vaultkit resolve` shows both versions."
    if survey.is_copy_damaged(name, copy):
        return "it is empty, is not text or has conflict markers."
    if name == INDEX_NAME or survey.action(name) is Action.SEND:
        return None
    if survey.action(name) is Action.NOTHING and survey.is_local(name):
        return "it is about another machine."
    return "`vaultkit check` says what is in the way."
