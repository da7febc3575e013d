"""A project whose notes make one true claim and one false one, and verdicts on them."""

from vaultkit import Vault

NET = "MAX_RETRIES = 5\nTIMEOUT_SECONDS = 30\n"
RULES = (
    "# Shop\n\n## Network\n\nIt waits 30 seconds.\nIt retries three times.\n\n"
    "## Tone\n\nBe brief.\n"
)
FACT = (
    "---\nname: net-rules\ndescription: It retries three times\n---\n"
    "The client retries\nthree times, and waits 30 seconds.\n"
)
INDEX = "# Memory\n\n- [Net](net.md) — retries three times\n"
CODES = "false-claim,evidence-changed,contradiction"
RETRIES = [{"path": "src/net.py", "quote": "MAX_RETRIES = 5"}]
WAITS = {
    "says": "waits 30 seconds",
    "verdict": "true",
    "proof": [{"path": "src/net.py", "quote": "TIMEOUT_SECONDS = 30"}],
}


def false(says="retries three times", correction="retries five times"):
    return {"says": says, "verdict": "false", "correction": correction, "proof": RETRIES}


def judge(project, note, *claims, line=None, **options):
    verdict = {"note": str(note), "line": line, "claims": list(claims)}
    return Vault.recheck_repo(project.root, verdicts=[verdict], **options)


def states(project):
    """The states that any passage is in, with their counts."""
    return {state: n for state, n in project.check(CODES).coverage.items() if n}


def found(project):
    return [(item.code, item.target) for item in project.check(CODES)]


def waiting(project):
    packets = Vault.review_repo(project.root).passages
    return {(packet.note.rpartition("/")[2], packet.lines): packet for packet in packets}
