"""Fitting batches of resamples on several cores. The number of cores never changes an answer.

Threads are enough, because NumPy lets go of the interpreter's lock while it computes.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from mvpa_core.checks import as_count

Batch = TypeVar("Batch")
Fitted = TypeVar("Fitted")

# A new thread starts with the default, so work that is already shared out is not shared again.
_CORES = ContextVar("cores", default=1)


@contextmanager
def using_cores(count: int) -> Iterator[None]:
    """Let resampling use this many threads. Hold BLAS to one thread meanwhile, or they compete."""
    token = _CORES.set(as_count(count, "The number of cores", minimum=1))
    try:
        yield
    finally:
        _CORES.reset(token)


def fit_each(fit: Callable[[Batch], Fitted], batches: Iterable[Batch]) -> Iterator[Fitted]:
    """Yield fit(batch) in order, holding about one batch per core at a time.

    batches is read in the caller's thread, and so is where progress and cancelling belong.
    """
    cores = _CORES.get()
    if cores == 1:
        yield from map(fit, batches)
        return
    pool, started = ThreadPoolExecutor(cores), deque[Future[Fitted]]()
    try:
        for batch in batches:
            started.append(pool.submit(fit, batch))
            if len(started) > cores:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
