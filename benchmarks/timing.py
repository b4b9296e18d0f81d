"""Timing and memory helpers that the benchmarks share."""

import platform
import sys
import tempfile
import threading
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_info

SHAPES = ["836x55", "8360x55", "100000x250", "200x20000"]


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def side_by_side(calls: list[Callable[[], object]], repeats: int) -> list[float]:
    """Take turns, so that a busy moment hurts every contender, and return each one's median."""
    return list(np.median([[seconds(call) for call in calls] for _ in range(repeats)], axis=0))


def peak_megabytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def machine() -> str:
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    kernels = {
        str(pool.get("architecture")) for pool in threadpool_info() if "architecture" in pool
    }
    return (
        f"{names[0] if names else platform.processor()}, Python {platform.python_version()}, "
        f"NumPy {np.__version__}, BLAS kernels {', '.join(sorted(kernels))}"
    )


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print("|" + "---|" * len(names))


class MemoryWatch:
    """Follows the most memory that a process, or any one of its children, has held."""

    def __init__(self, pid: int) -> None:
        self._root, self.peak = psutil.Process(pid), 0
        threading.Thread(target=self._look, daemon=True).start()

    def restart(self) -> int:
        """Return the peak so far, and start again from what is held now."""
        peak, self.peak = self.peak, self._held()
        return max(peak, self.peak)

    def _held(self) -> int:
        return max(each.memory_info().rss for each in [self._root, *self._root.children()])

    def _look(self) -> None:
        while self._root.is_running():
            with suppress(psutil.Error):
                held = self._held()
                self.peak = max(self.peak, held)
            time.sleep(0.03)


def print_by_shape(title: str, time_shape: Callable[[str, Path], dict[str, str]]) -> None:
    """Print a column for each shape on the command line, or for the usual four."""
    print(machine())
    shapes, rows = sys.argv[1:] or SHAPES, defaultdict(list)
    for shape in shapes:
        with tempfile.TemporaryDirectory() as scratch:
            for action, cell in time_shape(shape, Path(scratch)).items():
                rows[action].append(cell)
    print_header(title, *(" × ".join(f"{int(n):,}" for n in s.split("x")) for s in shapes))
    for action, cells in rows.items():
        print_row(action, *cells)
