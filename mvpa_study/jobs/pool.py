"""A lasting pool of worker processes on this machine."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool

from threadpoolctl import threadpool_limits

from mvpa_study.jobs.job import Job, Status

INTERRUPTED = Status(
    state="failed",
    message="The run was interrupted, by a restart or by lack of memory. Press Run to try again.",
)


class LocalPool:
    def __init__(self, n_workers: int | None = None) -> None:
        # At least two, so that one long job never blocks a short one.
        self._n_workers = n_workers or min(4, max(2, os.cpu_count() or 1))
        self._lock = threading.Lock()
        self._futures: dict[Job, Future[None]] = {}
        self._executor = self._start_workers()

    def submit(self, job: Job) -> None:
        with self._lock:
            try:
                future = self._executor.submit(job.execute)
            except BrokenProcessPool:
                self._executor = self._start_workers()
                future = self._executor.submit(job.execute)
            self._futures[job] = future
        future.add_done_callback(lambda _: self._futures.pop(job, None))

    def status(self, job: Job, *, patience: float = 0.0) -> Status:
        future = self._futures.get(job)
        if future is not None:
            wait([future], timeout=patience)
        abandoned = future is None or future.done()
        status = job.status()
        return INTERRUPTED if abandoned and status.state == "running" else status

    def close(self) -> None:
        for job in list(self._futures):
            job.cancel()
        self._executor.shutdown(cancel_futures=True)

    def _start_workers(self) -> ProcessPoolExecutor:
        # Spawned, because a fork can hang while another thread is inside BLAS.
        context = multiprocessing.get_context("spawn")
        executor = ProcessPoolExecutor(self._n_workers, context, initializer=_prepare_worker)
        for _ in range(self._n_workers):  # start them now, so that the first job need not wait
            executor.submit(os.getpid)
        return executor


def _prepare_worker() -> None:
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server, which then stops us
    threading.Thread(target=_exit_with_server, daemon=True).start()


def _exit_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)
