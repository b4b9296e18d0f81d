"""Time what a user waits for in each tab, in headless Chromium, with the server's peak memory.

python -m benchmarks.every_tab [ROWSxCOLUMNS ...]

Each action is timed once, from the click until the page shows its result. Where a cell has two
figures, they are a step's preview and its Apply, or a result's text and the last of its figures.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, expect, sync_playwright

from benchmarks.reading_speed import cohort_like
from benchmarks.timing import MemoryWatch, print_by_shape
from tests.browser.driver import Server, User, launch_chromium

LONG = 900_000  # milliseconds
WATCH_FREEZES = """() => {
    window.longestFreeze = 0;
    new PerformanceObserver((list) => {
        window.longestFreeze = Math.max(longestFreeze, ...list.getEntries().map((e) => e.duration));
    }).observe({ type: "longtask" });
}"""
ALL_DRAWN = "() => !document.querySelector('.figure-place:not(:has(.main-svg)), .plot:empty')"
# How to fill in each step's form. None means that it needs nothing.
Filling = Callable[[User], object] | None
ON_GAPS: dict[str, Filling] = {"Drop rows or columns with gaps": None, "Multiple imputation": None}
STEPS: dict[str, Filling] = {
    "Square root or other root": None,
    "Square": None,
    "Add an offset": None,
    "Centre, standardize or scale": None,
    "Normalize rows, or log-ratio": None,
    "Drop constant or low-variance columns": None,
    "Declare codes for “missing”": lambda user: user.type("Codes", "1"),
    "Yes/no or text to numbers": None,
    "Products, sums, differences or ratios": lambda user: user.pick("columns", "x1", "x2"),
    "Composite score": lambda user: user.pick("higher", "x1", "x2"),
    "Rename a column": lambda user: (user.set("column", "x1"), user.type("New name", "First")),
}


class Stopwatch:
    """Records seconds by action. A second timing of an action goes beside the first."""

    def __init__(self) -> None:
        self.cells: dict[str, str] = {}

    @contextmanager
    def __call__(self, action: str, *, again: bool = False) -> Iterator[None]:
        """again counts from the start of the last timing."""
        self._start = self._start if again else time.perf_counter()
        yield
        self.note(action, f"{time.perf_counter() - self._start:.2f}")

    def note(self, action: str, text: str) -> None:
        self.cells[action] = " / ".join(filter(None, [self.cells.get(action), text]))
        print(action, self.cells[action], file=sys.stderr)


def wait(user: User, selector: str, text: str = "") -> None:
    """Looks on every frame, where Playwright's own waiting soon looks only twice a second."""
    script = "([s, t]) => [...document.querySelectorAll(s)].some(e => e.textContent.includes(t))"
    user.page.wait_for_function(script, arg=[selector, text], timeout=LONG)


def settle(user: User) -> None:
    """A person looks at a page before the next click."""
    user.page.wait_for_timeout(500)


def run(user: User, timed: Stopwatch, action: str, button: str = "Run") -> None:
    settle(user)
    shown = user.page.evaluate("document.querySelector('[data-job]')?.dataset.job")
    refusal = ".result-status .notice-error, #analysis-refusal-text:not(:empty)"
    with timed(action):
        user.click(button)
        wait(user, f"[data-job]:not([data-job='{shown}']), {refusal}")
    if user.page.locator(refusal).count():
        timed.note(action, "refused")
        return
    with timed(action, again=True):
        user.page.wait_for_function(ALL_DRAWN)


def take_step(user: User, timed: Stopwatch, name: str, fill: Filling = None) -> bool:
    """Return whether the step could be taken."""
    settle(user)
    user.page.locator("#step-operation").click()
    choose = user.page.get_by_role("option", name=name, exact=True).click
    if fill:
        choose()
        fill(user)
        wait(user, ".step-preview")
    else:
        with timed(name):
            choose()
            wait(user, ".step-preview, #step-message .notice")
    if user.page.locator("#step-message .notice").count():
        timed.note(name, "refused")
        for tab in ("Subset", "Preprocess"):  # or the next step would seem to be refused too
            user.open_tab(tab)
        return False
    apply(user, timed, name)
    return True


def apply(user: User, timed: Stopwatch, name: str) -> None:
    settle(user)
    count = user.page.locator(".step-list > li").count()
    with timed(name):
        user.click("Apply")
        wait(user, f".step-list li:nth-child({count + 1})")


def undo(user: User, timed: Stopwatch) -> None:
    settle(user)
    count = user.page.locator(".step-list > li").count()
    with timed("Undo"):
        user.click("Undo")
        user.page.wait_for_function(
            "n => document.querySelectorAll('.step-list > li').length < n", arg=count
        )


def try_steps(user: User, timed: Stopwatch, steps: dict[str, Filling]) -> None:
    for name, fill in steps.items():
        if take_step(user, timed, name, fill):
            undo(user, Stopwatch())


def data_tabs(user: User, timed: Stopwatch, path: Path) -> None:
    with timed("Upload, to the grid"):
        user.upload(path)
        wait(user, ".ag-cell", "P000000")
    settle(user)
    with timed("Change tab"):
        user.click("Preprocess")
        wait(user, "#steps")
    try_steps(user, timed, ON_GAPS)
    take_step(user, timed, "Fill gaps (impute)")
    try_steps(user, timed, STEPS)
    take_step(user, timed, "Logarithm")
    user.open_tab("Subset")
    user.page.get_by_label("Rows, by a comparison").check()
    user.set("column", "x1")
    user.type("Value", "-0.5")
    with timed("Filter rows"):
        user.page.keyboard.press("Enter")
        wait(user, ".step-preview", "Removes")
    apply(user, timed, "Filter rows")
    undo(user, timed)
    run(user, timed, "Inspect", button="Inspect")


def one_outcome(user: User, timed: Stopwatch) -> None:
    user.open_tab("PCA")
    run(user, timed, "PCA")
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
    with timed("Redraw the pattern"):
        user.panel("patterns").get_by_label("Limits").select_option("90%")
        wait(user, "#panel-patterns .reading", "90% limits")
    user.open_tab("Pattern analysis")
    user.choose("#role-outcome", "x0")
    user.add("covariates", "sex")
    user.add("predictors", "All remaining numbers", "Predictors")
    run(user, timed, "Pattern analysis, two models")


def files(user: User, timed: Stopwatch) -> None:
    settle(user)
    with timed("Report of those four"):
        user.click("Report")
        preview = user.page.locator("iframe").element_handle().content_frame()
        preview.wait_for_function("document.querySelector('figure')")
    with timed("Report of those four", again=True):
        preview.wait_for_function(ALL_DRAWN)
    for name, tab in [("Word", None), ("Excel", None), ("Study file", "Studies")]:
        if tab:
            user.open_tab(tab)
        with timed(f"Download: {name}"), user.page.expect_download(timeout=LONG) as download:
            user.click(name)
            download.value.path()


def several_outcomes(user: User, timed: Stopwatch) -> None:
    for tab in ("Multiblock", "Envelope"):
        user.open_tab(tab)
        user.pick("outcomes", "x0", "x1", "x2", "x3")
        if tab == "Envelope":
            user.add("covariates", "sex")
        else:
            user.add("predictors", "x4")
        rest = "Predictors" if tab == "Envelope" else "Other predictors"
        user.add("predictors", "All remaining numbers", rest)
        run(user, timed, tab)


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
        expect.set_options(timeout=60_000)
        user.page.evaluate(WATCH_FREEZES)
        memory = MemoryWatch(server.process.pid)
        idle = memory.restart()
        for stage, parts in [
            ("data tabs", [partial(data_tabs, path=path)]),
            ("analyses", [one_outcome, files, several_outcomes]),
        ]:
            for part in parts:
                part(user, timed)
            timed.note(f"*Peak MB above idle, {stage}*", f"{(memory.restart() - idle) / 1e6:,.0f}")
        timed.note(
            "*Longest freeze of the page*", f"{user.page.evaluate('longestFreeze') / 1e3:.2f}"
        )
        user.context.close()
    finally:
        server.stop()
    return timed.cells


if __name__ == "__main__":
    with sync_playwright() as playwright:
        print_by_shape("Seconds", partial(time_shape, launch_chromium(playwright)))
