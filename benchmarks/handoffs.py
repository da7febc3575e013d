"""How often the next step and the blockers are found in public hand-written handoffs.

    python -m benchmarks.handoffs CLONES [SET]...

CLONES holds a clone of each repository in `handoffs.jsonl`, as `OWNER+NAME` or `OWNER+NAME/repo`.
The labels are model-labelled: the line numbers of the headings that give each field. A field counts
as found when the text that a brief leads with starts under one of those headings. A guess does not.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from vaultkit.continuity.fields import parse_note, plain_text

TARGET = 0.85
LABELS = Path(__file__).with_suffix(".jsonl")


def read(clones, row):
    clone = clones / row["repo"].replace("/", "+")
    if (clone / "repo").is_dir():
        clone /= "repo"
    command = ["git", "-C", clone, "show", f"{row['commit']}:{row['path']}"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def section_at(lines, number):
    """Return the text from a line up to the next heading of its level or above."""
    level = len(re.match("#*", lines[number - 1])[0]) or 6
    section, is_code = [lines[number - 1]], False
    for line in lines[number:]:
        is_code ^= line.lstrip().startswith("```")
        if not is_code and re.match(f"#{{1,{level}}} ", line):
            break
        section.append(line)
    return "\n".join(section)


def outcome(data, field, numbers):
    found = parse_note(data).get(field)
    if not numbers:
        return "invented" if found else "rightly absent"
    if not found:
        return "missed"
    lines, opening = plain_text(data).split("\n"), found.split("\n")[0]
    return "found" if any(opening in section_at(lines, n) for n in numbers) else "wrong"


def main(clones, *wanted):
    rows = [json.loads(line) for line in LABELS.read_text().splitlines()]
    is_met = True
    for name in wanted or dict.fromkeys(row["half"] for row in rows):
        for field in ("next", "blockers"):
            counts = Counter()
            for row in rows:
                if row["half"] == name:
                    result = outcome(read(Path(clones), row), field, row[field])
                    counts[result] += 1
                    if result not in ("found", "rightly absent"):
                        print(f"  {result}: {row['repo']} {row['path']}")
            total = counts["found"] + counts["missed"] + counts["wrong"]
            print(f"{name}, {field}: {counts['found']} of {total} found; {dict(counts)}")
            if name == "held-out" and field == "next":
                is_met = counts["found"] >= TARGET * total
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
