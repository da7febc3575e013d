"""Where a vault's commits go, and whether that is still the place that the owner accepted."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from vaultkit.core.base.checkouts import checkout_top, fingerprint
from vaultkit.core.base.files import home_relative, typed_path
from vaultkit.core.base.text import some
from vaultkit.core.consent.choices import Consent, init_command
from vaultkit.core.projects.addresses import address


@dataclass
class Destination:
    """Asks git when it is first needed, and keeps the answer for the rest of a command."""

    root: Path

    @cached_property
    def addresses(self) -> tuple[str, ...]:
        """Return the addresses from which the vault's branch is fetched, and to which it goes."""
        # Every command makes a Destination, and many never start git.
        from vaultkit.core.git.repo import Repo
        from vaultkit.core.git.runner import Git

        top = checkout_top(self.root) if self.root.exists() else None
        if top is None:
            return ()
        by_remote: dict[str, set[str]] = {}
        # This listing applies `insteadOf` and `pushurl`, as a push would.
        for line in (Git(top).value("remote", "-v") or "").splitlines():
            name, _, rest = line.partition("\t")
            if url := rest.rpartition(" (")[0]:
                by_remote.setdefault(name, set()).add(_address_of(url, top))
        if len(by_remote) > 1 and (repo := Repo.find(self.root)):
            upstream = repo.upstream(repo.branch() or "HEAD")
            return tuple(sorted(by_remote.get(upstream.remote, ()))) if upstream else ()
        return tuple(sorted(next(iter(by_remote.values()), ())))

    def problem(self, consent: Consent) -> str | None:
        """Say why nothing may be exchanged with the remote, and how to accept it."""
        if consent.remotes is None or set(self.addresses).issubset(consent.remotes):
            return None
        if not consent.remotes and self._is_same_vault(consent):
            return None
        before = f", and not {some(consent.remotes)}" if consent.remotes else ""
        command = init_command(self.root, "--accept-remote")
        return (
            f"The vault's remote is now {some(self.addresses)}{before}, so pushes and agent memory "
            f"wait. If its owner wants them there, run `{command}`."
        )

    def recorded_in(self, consent: Consent) -> Consent:
        """Return the consent with the present remote as the accepted one."""
        if self.addresses:
            return replace(consent, remotes=self.addresses, checkout="")
        if consent.remotes:  # or removing a remote would make the next one a first remote
            return consent
        top = checkout_top(self.root)
        return replace(consent, remotes=(), checkout=fingerprint(top / ".git") if top else "")

    def _is_same_vault(self, consent: Consent) -> bool:
        """Tell a vault that was given its first remote from another that was put in its place."""
        from vaultkit.core.git.reader import reflog
        from vaultkit.core.git.runner import Git

        top = checkout_top(self.root) or self.root
        if consent.checkout:
            return consent.checkout == fingerprint(top / ".git")
        return not reflog(Git(top), "HEAD", "--grep-reflog=^clone:")


def _address_of(url: str, top: Path) -> str:
    """Return one spelling for each repository. Git takes a URL with no early colon for a folder."""
    path = url.removeprefix("file://")
    if path == url and ":" in url.partition("/")[0] and not Path(url).drive:
        return address(url)
    folder = top / typed_path(path)
    if not folder.exists():  # git tries this ending too
        folder = Path(f"{folder}".removesuffix(".git") + ".git")
    return home_relative(os.path.realpath(folder)).removesuffix("/.git")
