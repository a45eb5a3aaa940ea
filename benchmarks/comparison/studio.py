"""The studio in Chromium: from a save to the preview, and from a key to the list."""

import shutil
import statistics
import subprocess
import sys
import time
from functools import partial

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
_STEPS = (
    "The first start, with no cache",
    "From a save to the preview",
    "From typing in the editor to the preview",
    "From a key in the search to its list, at worst",
)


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


def _times(workload, size):
    from playwright.sync_api import sync_playwright

    specs = write_specs(workload.folder / f"studio-{size}" / "specs", size)
    command = [sys.executable, "-m", "promptc", "studio", specs]
    command += ["--port=0", "--no-open"]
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
            return start, *_measure(page, specs, size, workload.rounds)
        finally:
            process.terminate()


def studio(workload):
    times = {size: _times(workload, size) for size in workload.sizes if size >= 1_000}
    section = Section([["In the studio", *(f"{size:,} prompts" for size in times)]])
    for step, *row in zip(_STEPS, *times.values()):
        section.rows.append([step, *(f"{figure(seconds)} s" for seconds in row)])
    if 10_000 in times:
        (_, small_save, _, _), (_, save, _, key) = times[1_000], times[10_000]
        measure = "Studio, save to preview, 10,000 prompts: time against 1,000"
        section.at_most(measure, save / small_save, 5)
        measure = (
            "Studio, search of 10,000 prompts: time against a key at 120 words a minute"
        )
        section.at_most(measure, key / _KEY_SECONDS, 1)
    return section
