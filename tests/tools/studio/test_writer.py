"""What somebody who does not know the syntax needs."""

import subprocess

import pytest
from playwright.sync_api import expect

from support import promptc, write_files
from tools.studio.running import Studio, edit, press, save, tab

pytestmark = pytest.mark.slow


def test_a_dialog_keeps_what_was_typed_until_it_is_cancelled(visit):
    page = visit("prompt/shop/greet/try")
    dialog = page.get_by_role("dialog")
    name = dialog.get_by_label("Name", exact=True)
    press(page, "+ New argument")
    name.fill("tone")
    dialog.get_by_label("What it takes").select_option("integer")
    dialog.get_by_label("Callers may leave it out").check()

    def go_away():
        page.evaluate("location.hash = '#/problems'")
        expect(dialog).to_have_count(0)
        page.go_back()

    for leave in (lambda: page.keyboard.press("Escape"), page.reload, go_away):
        leave()
        expect(page.locator("dialog")).to_have_count(0)
        press(page, "+ New argument")
        expect(name).to_have_value("tone")
        expect(dialog.get_by_label("What it takes")).to_have_value("integer")
        expect(dialog.get_by_label("Callers may leave it out")).to_be_checked()
    press(page, "Cancel")
    press(page, "+ New argument")
    expect(name).to_have_value("")


def test_an_argument_with_bounds_goes_into_the_file_that_has_the_text(visit, specs):
    write_files(specs, {"assets/pitch.md": "Sell it.{% if true %} Now.{% endif %}\n"})
    page = visit("prompt/shop/pitch/edit")
    expect(page.get_by_label("user message")).to_contain_text("Now.")
    expect(page.get_by_label("Text of assets/pitch.md")).to_be_visible()
    expect(page.get_by_role("link", name="Results", exact=True)).to_have_count(1)
    tab(page, "Try")
    dialog = page.get_by_role("dialog")
    press(page, "+ New argument")
    dialog.get_by_label("Name", exact=True).fill("Tone of voice")
    dialog.get_by_label("Default").fill("dry")
    dialog.get_by_label("At most").fill("5")
    press(page, "Add")
    expect(dialog).to_contain_text("one_of_voice")
    dialog.get_by_label("Name", exact=True).fill("tone")
    press(page, "Add")
    expect(page.get_by_label("user message")).to_contain_text("tone: dry")
    press(page, "Change tone")
    expect(dialog.get_by_label("At most")).to_have_value("5")
    dialog.get_by_label("What it takes").select_option("integer")
    dialog.get_by_label("Default").fill("3")
    dialog.get_by_label("At least").fill("0")
    press(page, "Apply")
    expect(page.get_by_label("user message")).to_contain_text("tone: 3")
    tab(page, "Edit")
    press(page, "Save all")
    expect(page.get_by_text("Saved text", exact=True)).to_be_visible()
    assert "tone: {{ tone }}" in (specs / "assets/pitch.md").read_text()
    statuses = [
        promptc("render", specs, "pitch", f"tone={n}").status for n in (-1, 0, 5, 6)
    ]
    assert [*map(bool, statuses)] == [True, False, False, True]


@pytest.mark.parametrize(
    ("name", "path", "words", "variants"),
    [
        ("greet", "greet.toml", "Say hello to", ["control", "short"]),
        ("pitch", "greet.toml", "tea", ["plain", "loud", "short"]),
        ("extract", "extract.prompt.md", "Read A receipt", ["control", "short"]),
    ],
)
def test_a_new_variant_stands_beside_the_text(
    visit, specs, name, path, words, variants
):
    page = visit(f"prompt/shop/{name}/results")
    press(page, "+ New variant")
    page.get_by_role("dialog").get_by_label("Name").fill("short")
    press(page, "Add")
    expect(page.get_by_label(f"Text of {path}")).to_be_focused()
    chosen = page.get_by_label("Variant", exact=True)
    expect(chosen).to_have_value("short")
    expect(chosen.locator("option")).to_have_text([f"Variant {v}" for v in variants])
    expect(page.get_by_label("user message")).to_contain_text(words)
    save(page, path)
    assert promptc("check", "--strict", specs).status == 0


def test_a_first_variant_gets_its_control_from_a_quick_fix(visit):
    page = visit("prompt/shop/greet/edit")
    variants = 'variants = [{ name = "short", template = "Hi." }]'
    edit(page, "greet.toml", 'category = "social"', variants)
    press(page, "Add the variant 'control'")
    options = page.get_by_label("Variant", exact=True).locator("option")
    expect(options).to_have_text(["Variant control", "Variant short"])
    expect(page.get_by_label("Editor")).to_contain_text("No problems")


def test_a_case_takes_demands_on_the_answer_and_saves_the_edits(visit, specs):
    page = visit("prompt/shop/greet/edit")
    edit(page, "greet.toml", "Say hello", "Wave")
    expect(page.get_by_label("user message")).to_contain_text("Wave")
    press(page, "Save as test")
    page.get_by_label("Name of the case").fill("kind")
    page.get_by_label("The answer must contain").fill("Ada")
    page.get_by_label("A model judges").fill("It is kind, and short")
    press(page, "Save my edits")
    expect(page.get_by_role("button", name="Save my edits")).to_have_count(0)
    press(page, "Save the case")
    expect(page.get_by_text("Saved the case in greet.toml")).to_be_visible()
    demands = 'expect = { contains = ["Ada"], rubric = ["It is kind, and short"] }'
    assert demands in (specs / "greet.toml").read_text()


def test_the_text_of_a_renamed_file_gets_no_all_clear(visit, specs):
    page = visit("prompt/shop/greet/edit")
    edit(page, "greet.toml", "Say hello", "Wave")
    (specs / "greet.toml").rename(specs / "z.toml")
    expect(page.get_by_text("no longer on disk")).to_be_visible()
    expect(page.get_by_text("Saved text, without your edits")).to_be_visible()
    save(page, "greet.toml")
    expect(page.get_by_label("Editor")).to_contain_text("Other files have")


def test_review_says_what_a_pull_request_still_needs(visit, tmp_path):
    write_files(tmp_path, {"specs/p.prompt.md": "---\ndescription: D\n---\nOne.\n"})
    assert promptc("test", "--update", cwd=tmp_path).status == 0
    assert promptc("export", "--to", "claude", cwd=tmp_path).status == 0
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init"], ["add", "."], ["commit", "-m", "One"]):
        subprocess.run([*git, *command], cwd=tmp_path, check=True, capture_output=True)
    with Studio(tmp_path) as studio:
        assert studio.call("ci") == {"report": ""}
        write_files(tmp_path, {"specs/p.prompt.md": "---\ndescription: D\n---\nTwo.\n"})
        page = visit("review", at=studio)
        press(page, "Accept")
        ahead = page.get_by_label("Pull request")
        expect(ahead).to_contain_text("run `promptc export", timeout=60_000)
        expect(ahead).to_contain_text("put the new text in a new version")
