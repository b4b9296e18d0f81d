"""Time the pattern analysis in Chromium, from the click on Run until every figure is drawn.

python -m benchmarks.click_to_figures HOMA_IR_CSV

The file is the example data of the R package mvpa, with an id column. Each run has a new seed.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.timing import machine, print_header, print_row, seconds
from mvpa_study import read_table
from mvpa_study.analyses.pattern import PATTERN
from mvpa_study.storage.workspace import Workspace
from tests.browser.driver import Server, User, launch_chromium

REPEATS = 7
# Timed in the page, frame by frame, because Playwright's own waiting backs off to a second.
RUN_AND_WAIT = """async () => {
  const job = () => document.querySelector("[data-job]")?.dataset.job;
  const before = job(), start = performance.now();
  const drawn = () => {
    const cards = [...document.querySelectorAll(".result-card:has(.mode-switch)")];
    const isNew = job() !== before && cards.length;
    return isNew && cards.every((card) => card.querySelector(".trace, .hm"));
  };
  [...document.querySelectorAll("button")].find((b) => b.textContent.trim() === "Run").click();
  do await new Promise(requestAnimationFrame); while (!drawn());
  await new Promise(requestAnimationFrame);
  return (performance.now() - start) / 1000;
}"""


def time_runs(label: str, user: User, server: Server, path: Path) -> None:
    in_browser, in_python = [], []
    for seed in range(1, REPEATS + 1):
        user.type("Random seed", seed)
        user.page.keyboard.press("Tab")
        user.page.wait_for_timeout(700)
        in_browser.append(user.page.evaluate(RUN_AND_WAIT))
        (document,) = server.data.glob("owners/*/*/study.json")
        settings = PATTERN.settings_of(Workspace(document.parent).load().active)
        in_python.append(seconds(lambda chosen=settings: PATTERN.run(read_table(path), chosen)))
    spread = f"{min(in_browser):.2f} to {max(in_browser):.2f}"
    first, median = f"{in_browser[0]:.2f}", f"{np.median(in_browser):.2f}"
    print_row(label, median, spread, first, f"{np.median(in_python):.2f}")


def main(path: Path) -> None:
    print(machine())
    print_header("Settings", "Browser, median (s)", "Range", "First run", "Python, median (s)")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        for label in ["The paper's", "Defaults"]:
            server = Server(tempfile.mkdtemp(dir=folder))
            try:
                user = User(browser, server)
                user.open_file(path)
                user.set_paper_roles()
                user.click("Advanced") if label == "Defaults" else user.set_paper_settings()
                time_runs(label, user, server, path)
                user.context.close()
            finally:
                server.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    main(parser.parse_args().file)
