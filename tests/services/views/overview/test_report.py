"""`vaultkit report`, with the page in a real browser."""

import datetime
import os
import shutil
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

from tests.support import STARTER, accept, cli, snapshot, write
from vaultkit import Vault, VaultkitError

TITLE = '<script>document.title="x"</script> [[2026-02-02-near]] [a](Topic.md) `b` & "c" | \x07'
LOST = (
    "05-Sessions/2026-02-01 lost & <found> #1.md"
    if os.name != "nt"
    else "05-Sessions/2026-02-01 #1.md"
)
NEAR = "05-Sessions/2026-02-02-near.md"
FILES = {
    **STARTER,
    LOST: f"---\ntitle: '{TITLE[:-1]}'\n---\n[[Island]]",
    NEAR: "# Near \x07\n[[Topic]]",
    "Topic.md": "[[2026-02-02-near]]",
    "Island.md": "[[Reef]]",
    "Reef.md": "",
    "Alone.md": "",
}


@pytest.fixture
def vault(tmp_path):
    return Vault(write(tmp_path / "My vault", FILES))


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("Chromium is not on PATH, and CHROMIUM does not name it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def opened(browser, vault, tmp_path, scheme="light"):
    file = vault.report(output=tmp_path / "report.html").output
    page = browser.new_page(color_scheme=scheme, viewport={"width": 1100, "height": 800})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    assert requests == [file.as_uri()]
    return page


def test_what_the_report_says(vault):
    ran = cli("report", "--vault", vault.path, "--json")
    assert ran.code == 0
    keys = ("path", "date", "linked_from", "reachable", "command")
    assert [tuple(session[key] for key in keys) for session in ran.json["unlinked"]] == [
        (LOST, "2026-02-01", [], False, ["link", LOST]),
        (NEAR, "2026-02-02", ["Topic.md"], True, ["link", NEAR]),
    ]
    assert ran.json["clusters"] == [[LOST, "Island.md", "Reef.md"]]
    assert "2 of 3 sessions have no link from Index.md." in ran.json["text"]
    assert f"fix: vaultkit link {NEAR}\n" in ran.json["text"]
    assert "No agent memory is mirrored." in ran.json["text"]
    nodes = ElementTree.fromstring(ran.json["svg"]).findall(".//*[@data-path]")
    assert {LOST, NEAR, "Index.md", "Topic.md", "Island.md"} < {n.get("data-path") for n in nodes}


def test_the_picture_alone_reads_no_repository_and_can_be_saved_again(vault, monkeypatch):
    whole = vault.report()
    monkeypatch.delattr("vaultkit.commands.report.repositories_of")
    monkeypatch.delattr("vaultkit.commands.report.read_histories")
    for _ in range(2):
        alone = vault.report(output=vault.path / "Graph.svg")
    assert (alone.format, alone.unlinked) == ("svg", whole.unlinked)
    assert alone.output.read_text(encoding="utf-8") == whole.svg


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_mirror_health(vault, format):
    write(vault.path, {"vaultkit.toml": 'sources = ["~"]'})
    accept(vault.path)
    result = vault.report(format)
    assert [item.code for item in result.mirror] == ["mirror-source-missing"]
    assert "mirror-source-missing" in result.text


def test_a_dismissed_session_is_counted_but_not_listed(vault):
    row = f'{{code = "unlinked-session", subject = "{NEAR}"}}'
    write(vault.path, {"vaultkit.toml": f"dismissed = [{row}]"})
    result = vault.report()
    assert [session.path for session in result.unlinked] == [LOST]
    assert "1 unlinked session dismissed" in result.text


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_a_report_saved_in_the_vault_links_to_nothing(vault, format):
    first = vault.report(format, output=vault.path / "Reports/Unlinked.md")
    assert "Reports/Unlinked.md" not in {link.source for link in vault.export_graph().links}
    assert vault.report(format, output=first.output) == first


def test_it_replaces_no_note_and_a_dry_run_writes_nothing(vault):
    before = snapshot(vault.path)
    for name in ("Topic.md", "05-Sessions", "Topic.md/report.html"):
        with pytest.raises(VaultkitError, match="another file"):
            vault.report(output=vault.path / name)
    assert vault.report(output=vault.path / "r.html", dry_run=True).format == "html"
    assert snapshot(vault.path) == before


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_an_empty_vault(tmp_path, format):
    result = Vault(write(tmp_path / "empty", {"a.png": ""})).report(format)
    assert "There are no session notes." in result.text
    assert result.warnings


def test_titles_stay_text_and_a_click_goes_to_obsidian(browser, vault, tmp_path):
    page = opened(browser, vault, tmp_path)
    assert page.title() == "My vault: 2 unlinked sessions"
    assert page.locator("script").count() == 0
    assert page.locator("#unlinked a").last.inner_text() == TITLE[:-2]
    page.evaluate(
        """addEventListener("click", (event) => {
            event.preventDefault();
            window.clicked = event.target.closest("a").getAttribute("href");
        })"""
    )
    page.locator(".vk-unlinked").last.click()
    url = urlsplit(page.evaluate("clicked"))
    assert (url.scheme, url.netloc) == ("obsidian", "open")
    assert parse_qs(url.query) == {"vault": ["My vault"], "file": [LOST]}


def luminance(color):
    channels = [int(part) / 255 for part in color[4:-1].split(",")]
    return sum(w * c**2.2 for w, c in zip((0.2126, 0.7152, 0.0722), channels, strict=True))


@pytest.mark.parametrize(("count", "scheme"), [(5, "light"), (5, "dark"), (2000, "dark")])
def test_the_picture_is_readable(browser, tmp_path, count, scheme):
    names = [f"{datetime.date(2024, 1, 1) + datetime.timedelta(n // 2)}-{n}" for n in range(count)]
    files = {
        f"05-Sessions/{x}.md": f"# {'数据库 ' * 40}\n[[T{n % 50}]]" for n, x in enumerate(names)
    }
    files |= {f"T{n}.md": "" for n in range(50)}
    files["Index.md"] = "\n".join(f"[[{name}]]" for n, name in enumerate(names) if n % 5)
    page = opened(browser, Vault(write(tmp_path / "vault", files)), tmp_path, scheme)
    # Shape and words tell the two kinds apart, not only colour.
    assert page.locator(".vk-unlinked:not(:has(circle))").count() == count // 5
    assert page.locator(".vk-linked:has(circle)").count() == count - count // 5
    boxes = page.eval_on_selector_all(
        ".vk-session > circle, .vk-session > path[fill], .vk-note > rect",
        "nodes => nodes.map((node) => node.getBoundingClientRect().toJSON())",
    )
    centres = {(round(b["x"] + b["width"] / 2), round(b["y"] + b["height"] / 2)) for b in boxes}
    assert len(centres) == len(boxes) > count
    assert min(box["width"] for box in boxes) >= 6
    assert page.evaluate("document.documentElement.scrollWidth") <= 1100
    assert page.locator(".vk-picture").bounding_box()["height"] < 2500
    ink, paper = (
        luminance(page.eval_on_selector(selector, "node => getComputedStyle(node).fill"))
        for selector in (".vk-note text", ".vk-picture > rect")
    )
    assert (ink > paper) is (scheme == "dark")
    assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) > 7
