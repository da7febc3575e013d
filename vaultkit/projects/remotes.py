"""A checkout's remotes, read from its git configuration.

Starting git for each of fifty projects would cost more than the rest of a sync.
"""

import os
import re
from pathlib import Path

from vaultkit.checkouts import git_dir, is_checkout
from vaultkit.files import read_note
from vaultkit.projects.addresses import address
from vaultkit.text import decode

_SECTION = re.compile(r'\s*\[\s*([\w.-]+)(?:\s+"(.*?)")?\s*\]')
_URL = re.compile(r'\s*url\s*=\s*(?:"(.*)"|([^#;]*))', re.IGNORECASE)


def remotes_of(checkout: Path) -> list[str]:
    """Return the addresses of a main checkout's remotes. The one that names it comes first.

    That is `origin`, or else the first that was added.
    """
    try:
        config = decode(read_note(_git_folder(checkout) / "config"))
    except (OSError, ValueError):
        return []
    urls: dict[str, str] = {}
    remote = None
    for line in config.splitlines():
        if section := _SECTION.match(line):
            remote = section[2] if section[1].lower() == "remote" else None
        elif remote and (url := _URL.match(line)):
            urls.setdefault(remote, (url[1] or url[2] or "").strip().replace("\\\\", "\\"))
    names = sorted(urls, key=lambda name: name != "origin")
    addresses = (address(_absolute(urls[name], checkout)) for name in names)
    return list(dict.fromkeys(filter(None, addresses)))


def _git_folder(checkout: Path) -> Path:
    """A bare repository is its own git folder."""
    own = git_dir(checkout) if is_checkout(checkout) else None
    return own or checkout


def _absolute(url: str, checkout: Path) -> str:
    """`../shop.git` is another remote in each folder, so it is spelled in full."""
    if url.startswith("."):
        return os.path.normpath(checkout / url)
    return url
