"""Lasting worker processes on this machine."""

import importlib
import multiprocessing
import os
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress

import psutil

from mvpa_study.configuration import Configuration
from mvpa_study.jobs.job import Job
from mvpa_study.jobs.pool import INTERRUPTED
from mvpa_study.jobs.supervision import run_supervised

LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5)  # Windows has names for these


class LocalWorkers:
    """Each worker is an executor of its own, since the death of one process breaks its executor."""

    def __init__(self, configuration: Configuration) -> None:
        self._limits = configuration
        self._executors = [_start_worker() for _ in range(configuration.workers)]
        self._latest: dict[int, tuple[Job, Future[None]]] = {}

    def has_room(self) -> bool:
        return self._free() is not None

    def send(self, job: Job) -> None:
        place = self._free() or 0
        try:
            future = self._executors[place].submit(run_supervised, job, self._limits)
        except BrokenProcessPool:
            self._executors[place].shutdown(wait=False)
            self._executors[place] = _start_worker()
            future = self._executors[place].submit(run_supervised, job, self._limits)
        self._latest[place] = job, future

    def trouble(self, job: Job) -> str | None:
        running = (sent for sent, future in self._latest.values() if not future.done())
        return None if job in running else INTERRUPTED

    def forget(self, job: Job) -> None:
        """A worker is free when its process is, which may be a moment after its job has ended."""

    def close(self) -> None:
        for job, future in self._latest.values():
            if not future.done():
                job.cancel()
        for executor in self._executors:
            executor.shutdown()

    def _free(self) -> int | None:
        busy = {place for place, (_, future) in self._latest.items() if not future.done()}
        return next((place for place in range(len(self._executors)) if place not in busy), None)


def _start_worker() -> ProcessPoolExecutor:
    # Spawned, because a fork can hang while another thread is inside BLAS.
    executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_prepare)
    executor.submit(os.getpid)  # start it now, so that the first job need not wait
    for worker in multiprocessing.active_children():  # pages answer first when the cores are busy
        with suppress(psutil.Error):
            psutil.Process(worker.pid).nice(LOW_PRIORITY)
    return executor


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server, which then stops us
    threading.Thread(target=_exit_with_server, daemon=True).start()
    for name in ("scipy.stats", "scipy.cluster"):  # or the first job to need them would wait
        importlib.import_module(name)


def _exit_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)
