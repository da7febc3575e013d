"""Writes a seeded vault of any size: `python -m benchmarks.generate FOLDER NOTES [SHAPE]`."""

import datetime
import random
import sys
from pathlib import Path

# plain: like a real vault. same-name: half of the notes are an `Overview` in a folder of its own.
# broken: three links in four lead nowhere, each to another name.
SHAPES = ("plain", "same-name", "broken")
LINKS_PER_NOTE = 4
_SYLLABLES = [start + vowel for start in "bdfgklmnprstv" for vowel in "aeiou"]


def generate(root: Path, count: int, shape: str = "plain", seed: int = 1) -> None:
    """One note in twenty is a session, and one session in ten is missing from the index."""
    chance = random.Random(seed)
    words = ["".join(chance.choices(_SYLLABLES, k=chance.randint(2, 4))) for _ in range(5000)]
    paths = [_path(number, shape, chance, words) for number in range(count - 1)]
    for number, path in enumerate(paths):
        links = [_link(chance.choice(paths), shape, chance, words) for _ in range(LINKS_PER_NOTE)]
        file = root / f"{path}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(_note(number, links, chance, words), encoding="utf-8")
    sessions = [path for path in paths if path.startswith("05-Sessions/")]
    listed = sorted(path.partition("/")[2] for n, path in enumerate(sessions) if n % 10)
    entries = "".join(f"- [[{name}]]\n" for name in listed)
    (root / "Index.md").write_text(f"# Index\n\n## Sessions\n\n{entries}", encoding="utf-8")


def _path(number: int, shape: str, chance: random.Random, words: list[str]) -> str:
    name = " ".join(chance.choices(words, k=2))
    if number % 20 == 0:
        day = datetime.date(2022, 1, 1) + datetime.timedelta(chance.randrange(1400))
        return f"05-Sessions/{day}-{name.replace(' ', '-')}-{number}"
    if shape == "same-name" and number % 2:
        return f"Projects/{name} {number}/Overview"
    return f"Topics/{words[number // 500]}/{name} {number}"


def _link(path: str, shape: str, chance: random.Random, words: list[str]) -> str:
    name, roll = path.rpartition("/")[2], chance.random()
    if roll < (0.75 if shape == "broken" else 0.02):
        return f"[[{' '.join(chance.choices(words, k=2))}]]"
    if roll > 0.9:
        return f"[{name}]({path.replace(' ', '%20')}.md)"
    if roll > 0.8:
        return f"[[{path.partition('/')[2]}|{name}]]"
    return f"[[{name}#Details]]" if roll > 0.7 else f"[[{name}]]"


def _note(number: int, links: list[str], chance: random.Random, words: list[str]) -> str:
    def prose(length: int) -> str:
        return " ".join(chance.choices(words, k=length)).capitalize() + "."

    code = f"```sh\n[[ -f {words[0]} ]] && make\n```\n\n" if number % 5 == 0 else ""
    return (
        f"---\naliases:\n  - {prose(2)}\ntags: [{chance.choice(words)}]\n---\n"
        f"# {prose(4)}\n\n{prose(70)} {links[0]} `{chance.choice(words)}` {prose(50)}\n\n"
        f"## Details\n\n{code}{prose(90)} [Source](https://example.org/{number})\n\n"
        + "".join(f"- {prose(15)} {link}\n" for link in links[1:])
    )


if __name__ == "__main__":
    generate(Path(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:4])
