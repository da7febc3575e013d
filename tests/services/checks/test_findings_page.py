"""docs/findings.md has every code, with its severity."""

import re

from tests.support import PROJECT
from vaultkit.services.checks.finding import registry


def test_the_page_lists_exactly_the_codes():
    page = (PROJECT / "docs/findings.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([\w-]+)` \| (\w+)[^|]*\| [^|]+\| [^|]+\|$", page, re.MULTILINE)
    assert sorted(rows) == sorted((name, code.severity) for name, code in registry().rules.items())


def test_no_check_names_a_code_that_is_not_declared():
    files = (PROJECT / "vaultkit/services/checks/rules").rglob("*.py")
    sources = (file.read_text(encoding="utf-8") for file in files)
    pattern = r'\b(?:finding\(|_about\(\s*\w+,)\s*"([\w-]+)"'
    named = {code for source in sources for code in re.findall(pattern, source)}
    assert {"orphan", "mirror-stale"} <= named <= registry().rules.keys()
