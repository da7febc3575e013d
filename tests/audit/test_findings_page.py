"""docs/findings.md has every code, with its severity."""

import re

from tests.support import PROJECT
from vaultkit.audit.finding import CODES


def test_the_page_lists_exactly_the_codes():
    """`check` can emit no other code: it orders findings by this table."""
    page = (PROJECT / "docs/findings.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([\w-]+)` \| (\w+)[^|]*\| [^|]+\| [^|]+\|$", page, re.MULTILINE)
    assert sorted(rows) == sorted((name, code.severity) for name, code in CODES.items())


def test_no_audit_names_a_code_outside_the_table():
    sources = (file.read_text(encoding="utf-8") for file in PROJECT.glob("vaultkit/**/*.py"))
    pattern = r'\b(?:finding\(|_about\(\s*\w+,)\s*"([\w-]+)"'
    named = {code for source in sources for code in re.findall(pattern, source)}
    assert {"orphan", "mirror-stale"} <= named <= CODES.keys()


def test_the_plugin_has_a_heading_for_exactly_the_codes():
    source = (PROJECT / "obsidian-plugin/src/headings.ts").read_text(encoding="utf-8")
    assert sorted(re.findall(r'(?m)^  "?([a-z-]+)"?: "', source)) == sorted(CODES)
