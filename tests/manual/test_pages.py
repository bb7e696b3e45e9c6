"""The manual as a whole: its tables, its links and search, and the examples that no tutorial runs."""

import re
import runpy
import shlex
import subprocess
import sys

import pytest
import typer
import yaml

import farm
from farm.cli.main import app
from farm.engine.planning.loading import campaign_from
from tests.support.manual import DOCS, blocks

PAGES = sorted(page.name for page in DOCS.glob("*.md"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """MkDocs is strict, so a link to no page or heading fails here."""
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-d", folder], cwd=DOCS.parent, check=True)
    return folder


def test_the_site_is_searched_from_a_file_with_no_network(site, program):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=program("chromium"), args=flags).new_page(
            offline=True
        )
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto((site / "index.html").as_uri())
        page.get_by_role("textbox", name="Search").press_sequentially("avoidable")
        page.locator(".md-search-result__link[href*='scenarios.html']").first.wait_for(state="attached")

    assert all(url.startswith(("file:", "data:")) for url in fetched)


def test_the_readmes_links_lead_somewhere(site):
    for page, anchor in re.findall(
        r"\(docs/([^)#]+)#?([^)]*)\)", (DOCS.parent / "README.md").read_text("utf-8")
    ):
        built = site / page.replace(".md", ".html")
        assert built.exists() and (not anchor or f'id="{anchor}"' in built.read_text("utf-8")), (page, anchor)


def test_the_tables_are_those_of_the_code():
    filled = runpy.run_path(str(DOCS / "tables.py"))["filled"]
    texts = {page: (DOCS / page).read_text("utf-8") for page in PAGES}

    assert [page for page, text in texts.items() if filled(text) != text] == [], "run make docs"


@pytest.mark.parametrize("page", PAGES)
def test_every_command_has_the_flags_that_a_page_gives_it(page):
    text = "".join(blocks(page, "sh")).replace("\\\n", "")
    for line in re.findall(r"(?:^|\$\(|until )farm ([^&;|>)\n]*)", text, re.MULTILINE):
        command, words = (
            typer.main.get_command(app),
            shlex.split(line + '"' * (line.count('"') % 2), comments=True),
        )
        while hasattr(command, "get_command"):
            command = command.get_command(None, words.pop(0))
        known = {flag for param in command.params for flag in param.opts + param.secondary_opts}
        assert {word.strip("[]") for word in words if re.match(r"\[?--?[a-z]", word)} <= known, line


@pytest.mark.parametrize("page", PAGES)
def test_every_campaign_on_a_page_loads(page, tmp_path):
    for values in map(yaml.safe_load, blocks(page, "yaml")):
        if "jobs" not in values:
            assert campaign_from({"tools": {"any": "random"}} | values, page, tmp_path).runs()


def test_the_family_on_the_page_of_scenarios_drives():
    names = {}
    exec(blocks("scenarios.md", "python")[0], names)

    assert farm.simulate(names["truck_merges"](), agent="pure-pursuit")[0].avoidable
