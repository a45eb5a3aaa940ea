"""The studio in Chromium: from a save to the preview, and from a key to the list."""

import shutil
import statistics
import subprocess
import sys
import time
from functools import partial

from .compiler import cold_build
from .report import Section, figure
from .workload import write_specs

_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--disable-background-networking"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
]
# When the page got a key, and when it first held the text. A poll would add its own time.
_WHEN = """([selector, text]) => {
  window.typed = null;
  addEventListener("input", () => (window.typed = Date.now() / 1000), true);
  window.seen = new Promise((done) => new MutationObserver(() => {
    if (document.querySelector(selector)?.textContent.includes(text)) done(Date.now() / 1000);
  }).observe(document.body, {subtree: true, childList: true, characterData: true}));
}"""
# A fast typist, at 120 words a minute.
_KEY_SECONDS = 0.1


def _timed(page, selector, text, action):
    page.evaluate(_WHEN, [selector, text])
    began = time.time()
    action()
    return page.evaluate("seen") - (page.evaluate("typed") or began)


def _measure(page, specs, size, rounds):
    file, preview = specs / "00000.toml", "[aria-label=Preview]"
    saves, drafts, keys = [], [], []
    for number in range(rounds):
        time.sleep(0.7)
        text = file.read_text().replace("problem", word := f"problem s{number}", 1)
        saves.append(_timed(page, preview, word, partial(file.write_text, text)))
    area = page.get_by_label("Text of 00000.toml")
    for number in range(rounds):
        time.sleep(0.7)
        text = area.input_value().replace("problem", word := f"problem d{number}", 1)
        drafts.append(_timed(page, preview, word, partial(area.fill, text)))
    box = page.get_by_label("Search prompts")
    time.sleep(0.7)
    # The first of these are in every prompt's text, which is the slowest case.
    for query in ("w", "wo", "wor", "worst", "worst checkl", f"worst {size - 1}"):
        keys.append(_timed(page, "mark", query.split()[-1], partial(box.fill, query)))
    return statistics.median(saves), statistics.median(drafts), max(keys)


def studio(workload):
    from playwright.sync_api import sync_playwright

    size = max(workload.sizes)
    specs = write_specs(workload.folder / "studio" / "specs", size)
    cold = cold_build(workload, specs).seconds
    command = [
        sys.executable,
        "-m",
        "promptc",
        "studio",
        specs,
        "--port=0",
        "--no-open",
    ]
    began = time.perf_counter()
    with (
        subprocess.Popen(
            command, env=workload.environment, stdout=subprocess.PIPE, text=True
        ) as process,
        sync_playwright() as playwright,
    ):
        try:
            url, start = process.stdout.readline().strip(), time.perf_counter() - began
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=_FLAGS
            )
            page = browser.new_page()
            page.goto(f"{url}#/prompt/bench/review_0/edit")
            page.get_by_label("user message").wait_for()
            time.sleep(2)  # it looks for saves that it missed while it started
            save, draft, key = _measure(page, specs, size, workload.rounds)
        finally:
            process.terminate()
    section = Section([[f"In the studio, {size:,} prompts", "Time"]])
    for step, seconds in {
        "Their cold build": cold,
        "The first start, which indexes them": start,
        "From a save to the preview": save,
        "From typing in the editor to the preview": draft,
        "From a key in the search to its list, at worst": key,
    }.items():
        section.rows.append([step, f"{figure(seconds)} s"])
    if size == 10_000:
        measure = (
            "Studio, save to preview, 10,000 prompts: time against their cold build"
        )
        section.at_most(measure, save / cold, 0.02)
        measure = (
            "Studio, search of 10,000 prompts: time against a key at 120 words a minute"
        )
        section.at_most(measure, key / _KEY_SECONDS, 1)
    return section
