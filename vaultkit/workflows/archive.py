"""`archive`: a copy of a repository that has been checked where it lies."""

import datetime
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from vaultkit.admission.secrets import refuse_secrets
from vaultkit.context import Context
from vaultkit.continuity.archive import copy_in, folder_name, free_folder, problems_in, write_sums
from vaultkit.continuity.drive import WRITE_SECONDS, Drive, DriveError
from vaultkit.continuity.layout import PROJECTS, open_continuity
from vaultkit.errors import VaultkitError
from vaultkit.files import typed_path
from vaultkit.gitsync.bundle import not_held, pack
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.notes.names import slugify
from vaultkit.workflows.arguments import existing_folder, require_text


@dataclass(frozen=True)
class ArchiveResult:
    """`verified`: the checksums and `git bundle verify` passed. Otherwise see `problems`."""

    path: Path
    verified: bool
    problems: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    dry_run: bool = False


def archive(
    context: Context, source: Path, project: str, to: Path | None, dry_run: bool
) -> ArchiveResult:
    require_text({"--project": project}, "Name the project that the archive is filed under.")
    refuse_secrets({"--project": project}, context.settings.allow_secrets)
    repo = ProjectRepo.at(existing_folder(source))
    commit = repo and repo.commit_at("HEAD")
    if not repo or not commit:
        raise VaultkitError(
            "no-repository",
            f"{source} is not a git repository with a commit.",
            "Give the folder of a checkout whose work is committed.",
        )
    drive = _reachable(to) if to else open_continuity(context, WRITE_SECONDS)
    parent = drive.spelled(f"{PROJECTS}/{folder_name(project.strip())}")
    _refuse_work_tree(drive, parent)
    warnings = tuple(f"The archive does not hold {what}." for what in not_held(repo))
    day = str(datetime.date.today())
    if dry_run:
        free = drive.attempt("look at", parent, lambda: free_folder(drive.root / parent, day))
        return ArchiveResult(drive.root / parent / free, False, warnings=warnings, dry_run=True)
    with tempfile.TemporaryDirectory(prefix="vaultkit-") as scratch:
        folder, name = Path(scratch), slugify(repo.main_checkout.name, "repository")
        pack(repo, commit, folder / f"{name}.bundle", folder / f"{name}.zip")
        write_sums(folder)
        path = drive.root / copy_in(folder, drive, drive.make_folder(parent), day)
    problems = tuple(problems_in(Drive(path, WRITE_SECONDS)))
    return ArchiveResult(path, not problems, problems, warnings)


def verify_archive(folder: Path) -> ArchiveResult:
    drive = _reachable(folder)
    problems = tuple(problems_in(drive))
    return ArchiveResult(drive.root, not problems, problems)


def _reachable(folder: Path) -> Drive:
    drive = Drive(typed_path(folder).absolute(), WRITE_SECONDS)
    try:
        drive.require()
    except DriveError as error:
        if error.code != "drive-absent":
            raise
        fix = "Give a folder that exists, or mount its drive."
        raise DriveError(error.code, error.message, fix) from error
    return drive


def _refuse_work_tree(drive: Drive, parent: str) -> None:
    def work_tree() -> Path | None:
        real = Path(os.path.realpath(drive.root / parent))
        return next((f for f in (real, *real.parents) if os.path.lexists(f / ".git")), None)

    if top := drive.attempt("look at", parent, work_tree):
        raise VaultkitError(
            "inside-work-tree",
            f"{drive.root / parent} is inside the git work tree {top}, "
            "so a push there would publish the whole archived repository.",
            "Pass --to DIR with a folder outside git, or run `vaultkit init --continuity DIR`.",
        )
