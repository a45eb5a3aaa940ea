"""`list --format html`."""

import json

import pytest
from playwright.sync_api import expect, sync_playwright

from http_support import needed
from support import promptc, write_files
from tools.studio.running import BROWSER_FLAGS

MARKUP = '</pre></section><script>document.title = "x"</script><img src="a">'
TEXT = json.dumps(MARKUP)
SPEC = f"""
server = {{ name = "team", title = {TEXT} }}

[[prompts]]
name = "review"
changelog = {TEXT}
template = "Old"

[[prompts]]
name = "review"
version = "2.0.0"
description = {TEXT}
tags = ["python", {TEXT}]
arguments = [{{ name = "code", description = {TEXT}, example = {TEXT} }}]
template = "Look at {{{{ code }}}}"

[[prompts]]
name = "tone"
kind = "rule"
deprecated = "Use voice."
template = "Be brief."

[[prompts]]
name = "secret"
internal = true
template = "Hush"
"""


@pytest.fixture
def html(tmp_path):
    write_files(tmp_path, {"specs/server.toml": SPEC})
    outcome = promptc("list", "--format=html", cwd=tmp_path)
    assert outcome.status == 0, outcome.stderr
    return outcome.stdout


def test_it_has_no_internal_prompt_and_no_markup_of_a_spec(html):
    assert "secret" not in html and "Hush" not in html
    assert html.count("<script") == 1 and "<img" not in html
    assert "Deprecated: Use voice." in html and "1.0.0" in html


@pytest.mark.slow
def test_it_is_searched_from_a_file(html, tmp_path):
    file = write_files(tmp_path, {"page.html": html}) / "page.html"
    program = needed("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=BROWSER_FLAGS
        )
        page = browser.new_page()
        page.goto(file.as_uri())
        shown = page.locator("section:visible")
        expect(shown).to_have_count(2)
        page.get_by_role("searchbox").fill("PYTHON look")
        expect(shown).to_have_count(1)
        shown.get_by_text("Example").click()
        expect(shown.locator("pre").last).to_have_text(f"Look at {MARKUP}")


def test_it_shows_what_a_prompt_may_do_and_where_it_is_from(tmp_path):
    house = """
        library.name = "house"
        [[prompts]]
        name = "deploy"
        template = "Go {{ to | default('') }}"
        arguments = [{ name = "to", required = false }]
        files = ["run.sh"]
        front_matter = { allowed-tools = "Bash(<b>)", hooks.Stop = "hush" }
    """
    uses = 'libraries = [{ path = "house", prompts = ["*"] }]\nserver.name = "s"'
    files = {"s.toml": uses, "house/l.toml": house, "house/run.sh": "ls"}
    page = promptc("list", write_files(tmp_path, files), "--format=html").stdout
    for fact in ("allowed-tools: Bash(&lt;b&gt;)", "hooks: set", "Files: run.sh"):
        assert fact in page
    assert "Declared in: house/l.toml" in page and "No value" in page
    assert "hush" not in page
