"""Reads what a passage is about: the vault, or a server whose paths and tools are not here."""

import re

from vaultkit.services.checks.staleness.prose import Prose, Span

VAULT = re.compile(r"(?i)(?<![^\W_])(?:vault|second[ _-]brain|obsidian|(?-i:SoT))(?![^\W_])")
_SERVER = re.compile(
    r"(?i)(?<![\w./-])(?:ssh|scp|rsync|vps|vm|ec2|droplet|container|docker\w*|pod|cluster|hpc|nas"
    r"|raspberry|pi|jetson|runner|sandbox|robot|bastion|lxc|proxmox|servidor|serveur|сервер\w*)(?![\w/-])"
    r"|(?<!mcp )(?<!dev )(?<!local )(?<!language )(?<![\w./-])servers?(?![\w/.-]\w)"
    r"|\bon (?:the )?(?:prod\w*|staging|remote|host|box|instance|ci)\b"
    r"|\bself-hosted\b|\bremote (?:host|machine|box)"
    r"|\b(?!git@)\w+@[\w.-]+:|@\d+\.\d+\.|服务器|伺服器|サーバ|서버"
)
_NEAR = 600


def topic(prose: Prose) -> str:
    """Return the words of a note's file name, `name` and `description`."""
    fields = prose.fields
    words = f"{prose.name[:-3]} {fields.get('name', '')} {fields.get('description', '')}"
    return re.sub("[_-]", " ", words[:_NEAR])


class Servers:
    """Where one note speaks of a server."""

    def __init__(self, prose: Prose) -> None:
        self._prose = prose
        self.count = len(_SERVER.findall(prose.text))
        # Its paths and tools may then be a server's, without each sentence saying so.
        self.is_the_subject = self.count > 2 or bool(_SERVER.search(topic(prose)))

    def is_near(self, span: Span) -> bool:
        """Say whether a span's paragraph or heading speaks of a server."""
        line = span.line
        before = "\n".join([*reversed(self._prose.lead_in(line)), line.text[: span.start]])
        after = line.text[span.end : span.end + _NEAR // 3]
        return bool(_SERVER.search(f"{line.heading}\n{before[-_NEAR:]} {after}"))
