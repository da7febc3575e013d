"""`wrong-remote`: what a note says of the vault's remote, held against git."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from vaultkit.audit.finding import finding
from vaultkit.audit.standing import StandingNote
from vaultkit.audit.wording import VAULT, Mention, Page
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.repo import Repo
from vaultkit.gitsync.runner import GitError
from vaultkit.gitsync.wording import without_credentials
from vaultkit.projects import addresses
from vaultkit.results.audit import Finding

_ADDRESS = re.compile(
    r"(?<![\w/@.~-])(?:(?:https?|ssh|git|file)://[^\s`\"'()\[\]|,]{3,300}"
    r"|[\w.-]{1,40}@[\w.-]{1,100}:[\w.~/<>{}-]{1,200}"
    r"|(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)[/:][\w./<>{}-]{1,200}"
    r"|~?/[\w./-]{1,300}\.git\b"
    r"|(?<=`)[\w-]{1,40}/[\w.-]{1,100}(?=`))"
)
_FORGE = re.compile(r"(?i)git|bitbucket|codeberg|sr\.ht|forgejo|dev\.azure|^ssh:|^file:|^[^:]*$")
_NOT_A_REMOTE = re.compile(
    r"(?i)[<>{}…]|\.\.\.|/(?:issues|pull|blob|tree|wiki|releases|actions|commit)\b|\.md$"
    r"|^(?:origin|upstream|refs)/|(?:^|[/:])(?:owner|user|username|you|org)/(?:repo|name)\b"
)
_VAULT_LEADS = re.compile(r"(?i)\W*(?:(?:the|my|our) )?(?:\w+[ -])?(?:vault|second brain)\b")
_OTHER_VAULT = re.compile(
    r"(?i)hashicorp|ansible|plugin|theme|template|(?:continuity|(?:an)?other|key|sample) vault"
)
_SAYS_REMOTE = (
    r"(?:remote|origin|push(?:es|ed)? to|sync(?:s|ed)? (?:to|with)|backed up to|cloned? from"
    r"|repo(?:sitory)?|hosted (?:at|on)|github|gitlab)\b"
)
# Only these stand between the word "remote" and the address, or it is another thing's.
_FILLER = (
    r"(?:[\s`*\"'(\[<:=|,→—-]|\b(?:is|now|url|at|on|to|the|a|an|its|git|private|lives|points|set"
    r"|origin|remote|repo|repository|github|gitlab|ssh|https|called|named|still|main)\b)*+\Z"
)
_STATED = re.compile(rf"(?i)\b{_SAYS_REMOTE}{_FILLER}")
_BARE_SUBJECT = re.compile(
    r"(?i)(?:^|, |\band )(?:[\s*`>|-]|\b(?:the|its|it|is|git|and|private)\b)*+"
    rf"{_SAYS_REMOTE}{_FILLER}"
)


class RemoteCheck:
    def __init__(self, root: Path) -> None:
        self._root = root

    @cached_property
    def _remotes(self) -> dict[str, str] | None:
        """The vault's remotes, or None when git cannot say."""
        try:
            repo = Repo.find(self._root)
            return repo.remotes if repo else None
        except (VaultkitError, GitError):
            return None

    def find(self, note: StandingNote, page: Page) -> Iterator[Finding]:
        if note.project != self._root and not VAULT.search(f"{page.topic} {page.text}"):
            return
        stated = []
        for match in page.matches(_ADDRESS):
            address = match[0].rstrip(".:;*_")
            address = address.rstrip(">") if "<" not in address else address
            mention = page.mention(match.start(), match.start() + len(address))
            if _FORGE.search(address) and self._is_about_the_vault(note, page, mention, address):
                stated.append((without_credentials(address), mention))
        stated = [(a, m) for a, m in stated if not (_NOT_A_REMOTE.search(a) or m.is_gone)]
        page.makes_a_claim |= bool(stated)
        if not stated or (remotes := self._remotes) is None:
            return
        truth = ", ".join(f"{name} is {url}" for name, url in remotes.items()) or "it has none"
        for address, mention in stated:
            if not mention.is_supposed and not _is_among(address, remotes):
                yield finding(
                    "wrong-remote",
                    note.path,
                    f"It gives the vault's remote as {address}, but git says that {truth}.",
                    "Correct the note, or point to `git remote -v` and keep no copy.",
                    line=mention.line,
                    target=address,
                )

    def _is_about_the_vault(
        self, note: StandingNote, page: Page, mention: Mention, address: str
    ) -> bool:
        before = mention.before
        if _OTHER_VAULT.search(f"{page.topic} {before}"):
            return False
        if VAULT.search(before):
            is_git_address = address.startswith("git@") or address.endswith(".git")
            return bool(_STATED.search(before) or (is_git_address and VAULT.search(before[-50:])))
        is_topic = note.project == self._root or VAULT.search(f"{page.topic} {mention.heading}")
        follows = any(map(_VAULT_LEADS.match, page.lines[max(0, mention.line - 3) : mention.line]))
        return bool((is_topic or follows) and _BARE_SUBJECT.search(before))


def _is_among(stated: str, remotes: dict[str, str]) -> bool:
    written = addresses.address(stated)
    return any(
        addresses.may_mean_remote(written, addresses.address(url)) for url in remotes.values()
    )
