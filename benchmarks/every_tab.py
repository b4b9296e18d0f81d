"""Time what a user waits for in each tab, in headless Chromium, with the server's peak memory.

python -m benchmarks.every_tab [ROWSxCOLUMNS ...]

Each action is timed once, from the click until the page shows its result.
"""

import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import Browser, expect, sync_playwright

from benchmarks.reading_speed import cohort_like
from benchmarks.timing import machine, print_header, print_row
from tests.browser.driver import Server, User, launch_chromium

SHAPES = ["836x55", "8360x55", "100000x250", "200x20000"]
LONG = 300_000  # milliseconds


class Stopwatch:
    """Records seconds by action, and the most memory that any one process held meanwhile."""

    def __init__(self) -> None:
        self.cells: dict[str, str] = {}
        self.peak = 0

    def watch(self, server: Server) -> None:
        root = psutil.Process(server.process.pid)
        self.idle = root.memory_info().rss

        def look() -> None:
            with suppress(psutil.Error):
                while root.is_running():
                    sizes = (each.memory_info().rss for each in [root, *root.children()])
                    self.peak = max(self.peak, *sizes)
                    time.sleep(0.03)

        threading.Thread(target=look, daemon=True).start()

    @contextmanager
    def __call__(self, action: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.cells[action] = f"{time.perf_counter() - start:.2f}"
        print(action, self.cells[action], self.peak // 10**6, file=sys.stderr)

    def note_memory(self, stage: str) -> None:
        self.cells[f"*Peak MB above idle, {stage}*"] = f"{(self.peak - self.idle) / 1e6:,.0f}"
        self.peak = 0


def wait(user: User, selector: str, text: str = "") -> None:
    """Looks on every frame, where Playwright's own waiting soon looks only twice a second."""
    script = "([s, t]) => [...document.querySelectorAll(s)].some(e => e.textContent.includes(t))"
    user.page.wait_for_function(script, arg=[selector, text], timeout=LONG)


def run(user: User, timed: Stopwatch, action: str) -> None:
    shown = user.page.evaluate("document.querySelector('[data-job]')?.dataset.job")
    with timed(action):
        user.click("Run")
        wait(user, f"[data-job]:not([data-job='{shown}']) .main-svg")


def data_tabs(user: User, timed: Stopwatch, path: Path) -> None:
    with timed("Upload, to the grid"):
        user.upload(path)
        wait(user, ".ag-cell", "P000000")
    with timed("Change tab"):
        user.click("Preprocess")
        wait(user, "#steps")
    for number, name in enumerate(["Logarithm", "Fill gaps (impute)"], start=1):
        user.page.locator("#step-operation").click()
        with timed(f"{name}: preview"):
            user.page.get_by_role("option", name=name).click()
            wait(user, ".step-preview .main-svg")
        with timed(f"{name}: apply"):
            user.click("Apply")
            wait(user, f".step-list li:nth-child({number})")
    user.open_tab("Subset")
    user.page.get_by_label("Rows, by a comparison").check()
    user.set("column", "x1")
    user.type("Value", "-0.5")
    with timed("Filter: preview"):
        user.page.keyboard.press("Enter")
        wait(user, ".step-preview", "Removes")
    with timed("Filter: apply"):
        user.click("Apply")
        wait(user, ".step-list li:nth-child(3)")
    with timed("Undo"):
        user.click("Undo")
        wait(user, ".step-list li:last-child:nth-child(2)")
    with timed("Inspect"):
        user.click("Inspect")
        wait(user, "#panel-matrix .main-svg")


def analyses(user: User, timed: Stopwatch) -> None:
    user.open_tab("PCA")
    run(user, timed, "PCA")
    wait(user, "#panel-variance .main-svg")
    with timed("Redraw the scores"):
        user.panel("scores").get_by_label("Up").select_option("PC3")
        wait(user, "#panel-scores .ytitle", "PC3")
    user.open_tab("Covariate projection")
    user.add("covariates", "sex")
    run(user, timed, "Covariate projection")
    user.open_tab("PLS / target projection")
    user.choose("#role-outcome", "x0")
    user.add("predictors", "All remaining numbers", "Predictors")
    run(user, timed, "PLS, validated")
    wait(user, "#panel-diagnostics .main-svg")
    with timed("Redraw the pattern"):
        user.panel("patterns").get_by_label("Limits").select_option("90%")
        wait(user, "#panel-patterns .reading", "90% limits")
    user.open_tab("Pattern analysis")
    user.choose("#role-outcome", "x0")
    user.add("covariates", "sex")
    user.add("predictors", "All remaining numbers", "Predictors")
    run(user, timed, "Pattern analysis, two models")


def files(user: User, timed: Stopwatch) -> None:
    with timed("Report of those four"):
        user.click("Report")
        expect(user.page.frame_locator("iframe").locator(".main-svg").first).to_be_attached(
            timeout=LONG
        )
    for name, tab in [("Word", None), ("Excel", None), ("Study file", "Studies")]:
        if tab:
            user.open_tab(tab)
        with timed(f"Download: {name}"), user.page.expect_download(timeout=LONG) as download:
            user.click(name)
            download.value.path()


def time_shape(browser: Browser, shape: str, folder: Path) -> dict[str, str]:
    cohort_like(*map(int, shape.split("x"))).to_csv(path := folder / "table.csv", index=False)
    timed = Stopwatch()
    with timed("Start the server"):
        server = Server(folder)
    try:
        time.sleep(3)  # a person takes longer to begin than the workers do
        with timed("First page"):
            user = User(browser, server)
            wait(user, ".drop-zone")
        user.page.set_default_timeout(LONG)
        timed.watch(server)
        data_tabs(user, timed, path)
        timed.note_memory("data tabs")
        analyses(user, timed)
        files(user, timed)
        timed.note_memory("analyses")
        user.context.close()
    finally:
        server.stop()
    return timed.cells


if __name__ == "__main__":
    print(machine())
    shapes, rows = sys.argv[1:] or SHAPES, defaultdict(list)
    with sync_playwright() as playwright:
        chromium = launch_chromium(playwright)
        for each in shapes:
            with tempfile.TemporaryDirectory() as scratch:
                for action, cell in time_shape(chromium, each, Path(scratch)).items():
                    rows[action].append(cell)
    print_header("Seconds", *(" × ".join(f"{int(n):,}" for n in s.split("x")) for s in shapes))
    for action, cells in rows.items():
        print_row(action, *cells)
