"""How long the studio takes in Chromium, with 20 characters and with 200: `python -m tests.benchmarks.studio`."""

import re
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.conftest import OMNIA
from tests.server.studio.test_page import town
from tests.support.browser import CHROMIUM, FLAGS
from tests.support.studio import go

RUNS = 3


def walk(page, url, characters):
    """Each step's name, and the seconds until it is painted."""
    last = time.perf_counter()

    def lap(selector, steps=1):
        nonlocal last
        page.evaluate(
            """selector => new Promise((done, fail) => (function look(until) {
                if (Date.now() > until) return fail(new Error(`no ${selector}`));
                requestAnimationFrame(() => document.querySelector(selector) ? setTimeout(done) : look(until));
            })(Date.now() + 60000))""",
            selector,
        )
        began, last = last, time.perf_counter()
        return (last - began) / steps

    page.goto(url)
    yield "open the forms", lap(".form")
    lap(".findings[aria-busy=false]")
    page.locator("#field-label").fill("Zed")
    yield "a form's edit reaches the text", lap("#save:enabled")
    yield "its findings follow", lap(".findings[aria-busy=false]")
    go(page, "see/grid")
    yield "open the grid", lap(".frame[aria-busy=false]")
    page.locator("#tick").press("Home")
    lap("#tick[aria-valuetext='tick 0']")
    for _ in range(10):
        page.keyboard.press("ArrowRight")
    yield "a step of the slider", lap("#tick[aria-valuetext='tick 10']", steps=10)
    page.locator("tbody td").first.press("End")
    lap(f"td:focus[aria-colindex='{characters + 2}']")
    page.keyboard.press("Enter")
    yield "a proof", lap(".proof .steps")
    go(page, "see/map")
    yield "the map", lap(".picture svg")
    go(page, "play")
    lap(".part")
    page.evaluate("document.querySelector('.casting > .part').click()")
    yield "begin a game", lap(".side .prompt")
    page.locator(".composer .primary").press("Enter")
    yield "a turn of the mock", lap(".turn")


def measure(browser, path, characters):
    path.write_text(town(characters))
    with subprocess.Popen(
        [*OMNIA, "studio", path, "--port", "0", "--saves", path.parent / "games"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            with browser.new_context(viewport={"width": 1360, "height": 820}) as context:
                return dict(walk(context.new_page(), url, characters))
        finally:
            server.send_signal(signal.SIGINT)


def main():
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        runs = [[measure(browser, Path(folder, "town.ttl"), size) for size in (20, 200)] for _ in range(RUNS)]
    print("| Seconds to | 20 characters | 200 | Ratio |\n|---|---|---|---|")
    for step in runs[0][0]:
        few, many = (statistics.median(run[n][step] for run in runs) for n in (0, 1))
        print(f"| {step} | {few:.2f} | {many:.2f} | {many / few:.1f} |")


if __name__ == "__main__":
    main()
