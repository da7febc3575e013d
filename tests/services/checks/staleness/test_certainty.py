"""`fix` writes only what is certain, and `check` offers just what `fix` then writes."""

from tests.services.checks.staleness.scene import CART, Project
from tests.support import write
from vaultkit import Vault

LICENCE = "".join(f"# Clause {n} of the licence, which every file repeats.\n" for n in range(20))


def source(name, lines=10):
    return "".join(f"{name}_{n} = compute('{name}', {n})\n" for n in range(lines))


def folder(name, count, start=0):
    stem = name.rpartition("/")[2]
    return {f"{name}/{stem}{n}.py": source(f"{stem}{n}") for n in range(start, count)}


def moved(files, old, new):
    return dict.fromkeys(files) | {path.replace(old, new, 1): text for path, text in files.items()}


def after_fix(project, texts, code="stale-reference", vault=None):
    """Make each text a fact, and return the texts that `fix` changes, each with its new text."""
    names = {f"fact{n}.md": text for n, text in enumerate(texts)}
    project.remember(50, names)
    found = list(vault.check(code, repo=project.root) if vault else project.check(code))
    if vault:
        vault.fix(only=code, repo=project.root)
    else:
        Vault.fix_repo(project.root, only=code)
    changed = {name for name, text in names.items() if project.fact(name) != text}
    for key in ("command", "replacement"):
        assert {x.path.rpartition("/")[2] for x in found if getattr(x, key)} == changed
    warned = {item.path.rpartition("/")[2] for item in found}
    assert [text for name, text in names.items() if name not in warned] == []
    return {names[name]: project.fact(name) for name in changed}


def test_a_file_is_followed_through_history_and_only_by_a_close_match_with_no_rival(home):
    files = {
        "a/plain.py": source("plain"),
        "a/edited.py": source("edited"),
        "a/cart.py": source("cart"),
        "a/reused.py": source("reused"),
        "a/swapped.py": source("swapped"),
        "a/rewritten.py": source("rewritten"),
        "a/copied.py": source("copied", 20),
        "a/one.py": source("twin"),
        "a/two.py": source("twin"),
        "a/empty.py": "",
        "a/licensed.py": LICENCE + "import tax\n",
        "a/utils.py": LICENCE + "import time\n",
    }
    shop = Project.create(home / "shop", files | {"a/stays.py": CART})
    new = {
        "b/plain.py": source("plain"),
        "b/changed.py": source("edited").replace("edited_3", "third"),
        "b/basket.py": source("cart"),
        "b/first.py": source("reused"),
        "b/between.py": source("swapped"),
        "b/other.py": source("rewritten", 6) + source("something", 4),
        "b/left.py": source("copied", 20) + "left = 1\n",
        "b/right.py": source("copied", 20) + "right = 2\n",
        "b/three.py": source("twin"),
        "b/four.py": source("twin"),
        "b/blank.py": "",
        "b/unrelated.py": LICENCE + "import mail\n",
        "b/utils.py": LICENCE + "import json\n",
    }
    shop.commit(40, "Move", dict.fromkeys(files) | new)
    again = {"b/basket.py": None, "b/order.py": source("cart"), "a/reused.py": source("second")}
    swap = {"b/between.py": source("newcomer"), "b/last.py": source("swapped")}
    shop.commit(30, "Move again", again | swap)
    later = {"b/basket.py": source("wicker"), "a/reused.py": None, "b/second.py": source("second")}
    shop.commit(20, "Use the names again", later)
    assert after_fix(shop, [f"See `{path}`." for path in files]) == {
        "See `a/plain.py`.": "See `b/plain.py`.",
        "See `a/edited.py`.": "See `b/changed.py`.",
        "See `a/cart.py`.": "See `b/order.py`.",
    }


def test_a_folder_is_followed_only_if_it_went_whole_to_a_place_of_its_own(home):
    whole, deeper, most = folder("whole", 3), folder("deeper", 2), folder("src", 4)
    fifth, bulk, stray = folder("src", 5, 4), folder("tools", 4), folder("tools", 5, 4)
    cats, dogs = folder("cats", 3), folder("dogs", 1)
    whole |= {"whole/__init__.py": "", "whole/x.cfg": "same\n", "whole/y.cfg": "same\n"}
    shop = Project.create(home / "shop", whole | deeper | most | fifth | bulk | stray | cats | dogs)
    first = moved(most, "src", "packages/core") | moved(deeper, "deeper", "lib/deeper")
    shop.commit(40, "Begin", first | moved(stray, "tools", "bin"))
    halfway = {f"lib/{path}": text for path, text in deeper.items()}
    rest = moved(fifth, "src", "apps/web") | moved(bulk, "tools", "scripts")
    rest |= moved(whole, "whole", "lib/whole") | moved(halfway, "lib/deeper", "lib/deeper/src")
    shop.commit(30, "Finish", rest | moved(cats, "cats", "pets") | moved(dogs, "dogs", "pets"))
    names = ("whole", "deeper", "src", "tools", "cats", "dogs")
    assert after_fix(shop, [f"Current `{name}/` layout" for name in names]) == {
        "Current `whole/` layout": "Current `lib/whole/` layout",
        "Current `deeper/` layout": "Current `lib/deeper/src/` layout",
    }


def test_a_path_is_rewritten_only_where_its_meaning_is_plain(shop):
    plain = [
        "Totals are in {}.",
        "Totals ({}) are in **{}**, at {}:12.",
        "# The file `{}`",
        "- Totals\n  - are in `{}:12-20` and `{}::add`",
        "| Totals | `{}` |\n|---|---|\n| Tax | {} |",
        "> See [the cart]({}#L3), or [`{}`]({}).",
        "Run `python {} --all`, or `./{}`.",
        "```sh\n# The totals\nmake\npython {}\n```",
        "---\ndescription: Totals are in {}\n---\n",
        '---\ndescription: "Totals: see `{}`"\n---\n',
        "Totals are in `~/code/shop/{}`.",
        "- The route is `/api/cart`.\n- Totals are in `{}`.",
        "# Login\n\nIt is in `../login`.\n\n# Shop\n\nTotals are in `{}`.",
    ]
    unclear = [
        "Run `git mv src/cart.py lib/cart.py`.",
        "| From | To |\n|---|---|\n| `src/cart.py` | `lib/cart.py` |",
        "- Before: `src/cart.py`\n- After: `lib/cart.py`",
        "See [`src/cart.py`](https://example.invalid/blob/v1/src/cart.py).",
        "See [src/cart.py](../../src/cart.py).",
        "Outage (2020-01-01): a typo in `src/cart.py`.",
        "See example.invalid/view?path=src/cart.py",
        "Run `cd web && python src/cart.py`.",
        "After `cd web`, edit `src/cart.py`.",
        "```sh\ncd web\npython src/cart.py\n```",
        "Run `ssh prod cat src/cart.py`.",
        "1. `ssh prod`\n2. Open `src/cart.py`.",
        "Run `docker exec web cat src/cart.py`.",
        "Run `git checkout v1.0 -- src/cart.py`.",
        "Run git diff v1.0 src/cart.py first.",
        "```sh\ngit checkout v1.0\npython src/cart.py\n```",
        "```\nweb/\n└── src/cart.py\n```",
        "```\nweb/\n  src/cart.py\n```",
        "web/\n└── `src/cart.py`",
        "In `../login`, totals are in `src/cart.py`.",
        "Totals are in `src/cart.py` of ~/code/login.",
        "In `/srv/login`, totals are in `src/cart.py`.",
        "## In ../login\n\nIt is small.\n\n- Totals: `src/cart.py`",
        'It prints "cannot open src/cart.py today".',
        "```python\nopen('src/cart.py')\n```",
        "<pre>\nsrc/cart.py\n</pre>",
        "<!--\nSee `src/cart.py`.\n-->",
    ]
    shop.move(30, "src/cart.py", "lib/cart.py")
    mended = {x.replace("{}", "src/cart.py"): x.replace("{}", "lib/cart.py") for x in plain}
    assert after_fix(shop, [*mended, *unclear]) == mended


def test_a_new_path_is_valid_where_it_stands_or_is_not_written(shop):
    shop.commit(90, "Tax", {"src/tax.py": source("tax")})
    shop.git("mv", "src/tax.py", "vat.py")
    shop.git("mv", "src/app.py", "src/__main__.py")
    shop.move(30, "src/cart.py", "my (new) lib/cart.py")
    valid = {
        "See `src/cart.py`.": "See `my (new) lib/cart.py`.",
        "See [it](src/cart.py).": "See [it](my%20%28new%29%20lib/cart.py).",
        "See `tax.py`.": "See `vat.py`.",
        "See `src/app.py`.": "See `src/__main__.py`.",
    }
    left = [
        "See src/cart.py.",
        "See src/app.py.",
        "`src/` has `tax.py`.",
        "Run `python src/cart.py`.",
        "---\ndescription: See `src/cart.py`\n---\n",
        '---\npaths:\n  - "src/cart.py"\n---\n',
    ]
    assert after_fix(shop, [*valid, *left]) == valid


def test_instructions_still_load_and_generated_or_shared_ones_are_left(shop, home):
    said, rule = "Totals are in `src/cart.py`.\n", '---\npaths:\n  - "{}/**"\n---\nBe brief.\n'
    generated = {
        "AGENTS.md": f"<!-- Generated by ruler. Edit .ruler/ instead. -->\n{said}",
        "web/AGENTS.md": f"# Web\n\nThis file is automatically generated.\n\n{said}",
        "api/AGENTS.md": f"> **DO NOT EDIT**\n\n{said}",
    }
    files = {
        "docs/style.md": "Use tabs.\n",
        ".claude/CLAUDE.md": "@../docs/style.md\n",
        ".claude/rules/docs.md": rule.format("docs"),
        "CLAUDE.md": f"Do not edit generated files. Follow @docs/style.md\n\n{said}",
    }
    shop.commit(50, "Instruct", files | generated)
    write(home, {".claude/CLAUDE.md": said})
    shop.git("mv", "docs", "guides")
    shop.move(30, "src/cart.py", "lib/cart.py")
    left = Vault.fix_repo(shop.root, only="stale-reference").left
    assert {name: (shop.root / name).read_text() for name in [*files, *generated][1:]} == {
        ".claude/CLAUDE.md": "@../guides/style.md\n",
        ".claude/rules/docs.md": rule.format("guides"),
        "CLAUDE.md": files["CLAUDE.md"].replace("docs/", "guides/").replace("src/", "lib/"),
        **generated,
    }
    assert (home / ".claude/CLAUDE.md").read_text() == said
    assert [(x.command, "generated" in x.fix) for x in left] == [(None, False), *[(None, True)] * 3]


def test_a_home_becomes_a_tilde_only_if_it_is_ones_own_and_a_tilde_works(shop, with_laptop):
    plain = [
        "It is in {}/app.",
        "It is in `{}/Shop Notes/plan.txt`.",
        "Run `ls -l {}/app`.",
        "```sh\ncd {}/app && make\n```",
    ]
    left = [
        "It is in /Users/grace/fixtures.",
        r"It is in `C:\Users\ada\app`.",
        "It is in `C:/Users/ada/app`.",
        "Run `make --out=/Users/ada/app`.",
        'Run `cat "a b /Users/ada/app"`.',
        "See [it](/Users/ada/app/plan.md).",
        "```yaml\nroot: /Users/ada/app\n```",
        "---\ndescription: /Users/ada\n---\n",
        "Run `ssh mini ls /Users/ada/app`.",
        "<!-- Generated -->\nIt is in /Users/ada/app.",
    ]
    mended = {text.format("/Users/ada"): text.format("~") for text in plain}
    assert after_fix(shop, [*mended, *left], "foreign-home", with_laptop) == mended
