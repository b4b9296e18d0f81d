"""Timing and memory helpers that the benchmarks share."""

import platform
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info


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
