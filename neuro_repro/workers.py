"""The processes that do all computing. They start with the settings that fix the bits."""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from functools import cache
from typing import Any, Protocol

import loky
from loky.backend import get_context

from neuro_repro.bits import worker_environment
from neuro_repro.errors import InputError
from neuro_repro.machine import default_jobs

IDLE_SECONDS = 300
# loky would take the libraries that a worker loads for a leak, and start it again.
NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}

Target = Callable[..., Any]

_reports: Any = None
_warm: dict[int, "Workers"] = {}


def report(message: Any) -> None:
    """From a worker to the `on_report` of the command."""
    if _reports is not None:
        _reports.put(message)


def _begin(reports: Any, parent: int) -> None:
    global _reports
    _reports = reports
    # Libraries make a million lasting objects. Seldom searching them for garbage saves a fifth of the start.
    gc.set_threshold(100_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The command decides what Ctrl-C stops.

    def leave_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=leave_when_orphaned, daemon=True).start()


def _call(target: Target, *args: Any) -> Any:
    try:
        return target(*args)
    except SystemExit:  # Lightning answers SIGTERM so. Passed on, it would end the command as a success.
        raise InterruptedError("a worker was told to stop, by a signal or by sys.exit.") from None


class Pool(Protocol):
    """These workers, or a cluster's."""

    jobs: int

    def map(
        self, target: Target, arguments: Iterable[tuple[Any, ...]], on_report: Callable[[Any], None] = ...
    ) -> list[Any]: ...


class Workers:
    def __init__(self, jobs: int, idle_seconds: float | None = None) -> None:
        self.jobs = jobs
        self._reports = get_context().SimpleQueue()
        # A worker that starts workers of its own takes as many as the command was given.
        self._executor = loky.ProcessPoolExecutor(
            jobs,
            timeout=idle_seconds,
            initializer=_begin,
            initargs=(self._reports, os.getpid()),
            env=worker_environment() | {"LOKY_MAX_CPU_COUNT": str(jobs)} | NO_RESTARTS,
        )

    def map(
        self,
        target: Target,
        arguments: Iterable[tuple[Any, ...]],
        on_report: Callable[[Any], None] | None = None,
    ) -> list[Any]:
        on_report = on_report or cache(print)  # What every job says is printed once.
        futures = [self._executor.submit(_call, target, *args) for args in arguments]
        pending = set(futures)
        while pending:
            done, pending = wait(pending, timeout=0.25, return_when="FIRST_EXCEPTION")
            while not self._reports.empty():
                on_report(self._reports.get())
            for future in done:
                future.result()
        return [future.result() for future in futures]

    def call(self, target: Target, *args: Any) -> Any:
        return self.map(target, [args])[0]

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


@contextmanager
def workers(jobs: int | None = None) -> Iterator[Workers]:
    pool = Workers(jobs or default_jobs())
    try:
        yield pool
    finally:
        pool.close()


@contextmanager
def warm_workers(jobs: int | None = None) -> Iterator[Workers]:
    """For a notebook: they stay for a while, so that the next call need not load the libraries again."""
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs is {jobs}; give 1 or more.")
    jobs = jobs or default_jobs()
    pool = _warm.pop(jobs, None) or Workers(jobs, IDLE_SECONDS)
    try:
        yield pool
    except BaseException:
        pool.close()  # Some may still be working.
        raise
    if _warm.setdefault(jobs, pool) is not pool:  # Another thread was first.
        pool.close()
