import json
import sys
import tomllib

import pytest
from playwright.sync_api import expect

from support import promptc, read_files, write_files
from tools.studio.running import PNG, Studio, edit, press

pytestmark = pytest.mark.slow


def keep(page, name, contains=None, says="Saved the case"):
    if not page.get_by_role("dialog").count():
        page.get_by_role("button", name="Save as test").click()
    page.get_by_label("Name of the case").fill(name)
    if contains is not None:
        page.get_by_label("result must contain").fill(contains)
    page.get_by_role("button", name="Save the case").click()
    if says == "Saved the case":  # Those words may still stand for the case before.
        expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_text(says)).to_be_visible()


def assert_passes(specs):
    outcome = promptc("test", specs)
    assert outcome.status == 0, outcome.stdout + outcome.stderr


def test_the_form_becomes_a_case_that_passes(visit, specs):
    before, page = read_files(specs), visit("prompt/shop/greet/try")
    page.get_by_label("who").fill(who := "李 \\n\n\"two\" 'lines'")
    expect(page.get_by_label("user message")).to_contain_text("'lines'")
    keep(page, "cold", says="Not saved")
    keep(page, "odd", "farewell", says="does not contain 'farewell'")
    assert read_files(specs) == before
    keep(page, "odd", "hello")
    head, tail = before["greet.toml"].decode().split("\n# The next")
    text = (specs / "greet.toml").read_text()
    assert text.startswith(head) and text.endswith(f"\n\n# The next{tail}")
    case = {"name": "odd", "arguments": {"who": who}, "contains": ["hello"]}
    assert tomllib.loads(text)["prompts"][1]["tests"][1] == case
    assert (
        "| Say hello to 李"
        in (specs / "snapshots/shop/greet@2.0.0/odd.golden").read_text()
    )
    assert_passes(specs)


def test_cases_with_types_a_refusal_a_stand_in_and_an_image(visit, specs):
    page = visit("prompt/shop/order/try")
    page.get_by_label("count").fill("4")
    page.get_by_label("hints").fill('{"a": null}')
    page.get_by_label("tier").select_option("paid")
    expect(page.get_by_label("system message")).to_contain_text("paid")
    keep(page, "four")
    page.get_by_label("count").fill("40")
    expect(page.get_by_label("Preview")).to_contain_text("from 1 to 9")
    keep(page, "forty")
    expect(page.get_by_label("Fill in from")).to_contain_text("case: forty")
    four, forty = json.loads((specs / "order.json").read_text())["prompts"][0]["tests"]
    assert (four["arguments"]["count"], four["context"]) == (4, {"tier": "paid"})
    assert "from 1 to 9" in forty["error"]

    visit("prompt/shop/explain/try")
    page.get_by_role("textbox", name="path", exact=True).fill("a b.py")
    page.get_by_label("file:///project/a b.py").fill("print(1)")
    expect(page.get_by_label("Preview")).to_contain_text("print(1)")
    keep(page, "script")

    visit("prompt/shop/extract/try")
    upload = {"name": "scan.png", "mimeType": "image/png", "buffer": PNG}
    page.get_by_label("scan").set_input_files(upload)
    expect(page.get_by_role("img", name="scan")).to_be_visible()
    keep(page, "scanned")
    (image,) = specs.glob("assets/case-*.png")
    assert image.read_bytes() == PNG
    assert f"assets/{image.name}" in (specs / "extract.prompt.md").read_text()
    assert_passes(specs)


def test_a_provider_that_never_repeats_itself_is_kept_as_a_stand_in(everything):
    spec = 'prompts = [{ name = "clocked", messages = [{ resource = "now://ns" }] }]\n'
    spec += 'resources = [{ name = "ns", uri = "now://ns", provider = "assets/clock.py:now" }]'
    write_files(everything, {"specs/server.toml": spec})
    with Studio(everything) as studio:
        call = {"server": "prompts", "name": "clocked"}
        digest = studio.call("preview", **call, view="messages")["digest"]
        assert (
            "Saved" in studio.call("keep", **call, digest=digest, case="now")["message"]
        )
    assert_passes(everything / "specs")


def test_review_and_accept(visit, specs):
    page = visit("review")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    goldens, file = specs / "snapshots/shop", specs / "greet.toml"
    stray = goldens / "greet@2.0.0/gone.golden"
    stray.write_bytes((goldens / "greet@2.0.0/cold.golden").read_bytes())
    expect(page.get_by_text("greet@2.0.0/gone.golden")).to_be_visible()
    (goldens / "greet@1.0.0/default.golden").unlink()
    file.write_text(file.read_text().replace("Nod", "Wave").replace("loudly", "fast"))
    card = page.get_by_label("greet@2.0.0::cold")
    expect(card.locator("del, ins")).to_have_text(["Nod", "Wave"])
    expect(page.get_by_text("3 to review")).to_be_visible()
    before = read_files(goldens)
    box = card.get_by_role("button", name="Accept").bounding_box()
    page.mouse.dblclick(box["x"] + 5, box["y"] + 5, delay=300)
    expect(page.get_by_text("2 to review")).to_be_visible()
    card.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("3 to review")).to_be_visible()
    assert read_files(goldens) == before
    for _ in range(2):
        card.get_by_role("button", name="Accept").press("Enter")
    expect(page.get_by_text("2 to review")).to_be_visible()
    cold = before["greet@2.0.0/cold.golden"].replace(b"Nod", b"Wave")
    assert read_files(goldens) == before | {"greet@2.0.0/cold.golden": cold}
    for action, consent in [("Accept all", "Accept them"), ("Delete", "Delete them")]:
        page.get_by_role("button", name=action).click()
        page.get_by_role("button", name=consent).click()
        expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert_passes(specs)

    # A result that fails its own check cannot be accepted.
    file.write_text(file.read_text().replace('"cold"\n', '"cold"\ncontains = "Nod"\n'))
    visit("prompt/shop/greet/tests")
    expect(card).to_contain_text("does not contain 'Nod'")
    expect(page.get_by_role("button", name="Accept")).to_have_count(0)
    expect(card.get_by_role("link")).to_have_text("greet.toml:31")
    card.get_by_role("button", name="Try").click()
    expect(page.get_by_label("user message")).to_contain_text("Wave at Bob.")


def test_only_what_was_shown_is_accepted_or_kept(studio, specs):
    def reword(text):
        digest = studio.call("read", path="assets/pitch.md")["digest"]
        studio.call("save", path="assets/pitch.md", digest=digest, text=text)

    pitch = {"server": "shop", "name": "pitch"}
    reword("Shown.")
    (case,) = studio.call("review")["cases"]
    digest = studio.call("preview", **pitch, view="messages")["digest"]
    reword("Never shown.")
    before, seen = read_files(specs), pitch | {
        "id": case["id"],
        "digest": case["digest"],
    }
    for reply in (
        studio.call("accept", cases=[seen]),
        studio.call("keep", **pitch, digest=digest, case="late"),
        studio.call("ask", **pitch, digest=digest, model="small"),
    ):
        assert "changed since it was shown" in reply["error"]
    assert read_files(specs) == before


def test_no_golden_file_is_an_orphan_while_its_prompt_is_broken(studio, specs):
    revision = studio.call("changes", after="")["revision"]
    write_files(specs, {"greet.toml": "broken"})
    while not studio.call("project")["errors"]:
        revision = studio.call("changes", after=revision)["revision"]
    assert studio.call("review")["orphans"] == []
    assert studio.call("prune", paths=["snapshots/shop/greet@2.0.0/cold.golden"])[
        "error"
    ]


def test_review_fails_while_an_error_hides_prompts(visit, specs):
    page = visit("prompt/shop/greet/edit")
    edit(page, "greet.toml", "Nod", "Wave")
    expect(page.get_by_text("Unsaved text")).to_be_visible()
    visit("review")
    expect(page.get_by_text("Saved text, without your edits")).to_be_visible()
    expect(page.get_by_text("The tests pass")).to_be_visible()
    write_files(specs, {"order.json": "{"})
    expect(page.get_by_text("The tests fail")).to_be_visible()
    expect(page.get_by_role("link", name="order.json:1")).to_be_visible()


def test_a_refusal_as_the_first_case_keeps_the_golden_text(visit, specs):
    golden = specs / "snapshots/shop/order@1.0.0/default.golden"
    before, page = read_files(specs), visit("prompt/shop/order/try")
    page.get_by_label("count").fill("40")
    expect(page.get_by_label("Preview")).to_contain_text("from 1 to 9")
    keep(page, "forty")
    assert golden.read_bytes() == before["snapshots/shop/order@1.0.0/default.golden"]
    assert_passes(specs)
    press(page, "Undo")
    expect(page.get_by_text("Undone")).to_be_visible()
    assert read_files(specs) == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_write_that_fails_between_the_spec_and_its_golden_file(tmp_path):
    from resource import RLIMIT_FSIZE, prlimit

    spec = 'prompts = [{ name = "long", template_file = "assets/long.md" }]\n'
    files = {"specs/server.toml": spec, "specs/assets/long.md": "Word. " * 5000}
    assert promptc("test", "--update", cwd=write_files(tmp_path, files)).status == 0
    before, call = read_files(tmp_path), {"server": "prompts", "name": "long"}
    with Studio(tmp_path) as studio:
        digest = studio.call("preview", **call, view="messages")["digest"]
        # The spec fits, and the golden file does not.
        prlimit(studio.process.pid, RLIMIT_FSIZE, (10_000, 10_000))
        reply = studio.call("keep", **call, digest=digest, case="first")
    assert reply["error"].endswith("first.golden: File too large")
    assert read_files(tmp_path) == before
