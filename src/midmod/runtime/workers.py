"""Who runs the partitions of a heavy stage: threads, processes or a Dask cluster."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, TypeVar

from midmod.errors import InputError
from midmod.runtime.blas import one_blas_thread
from midmod.runtime.process import tune_process

Shared = TypeVar("Shared")
Part = TypeVar("Part")
Output = TypeVar("Output")

DEFAULT_MEMORY = 2 * 10**9
MEMORY_PER_JOB = 500 * 10**6
LEAST_MEMORY = 200 * 10**6


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def parse_memory(size: str | int) -> int:
    """Bytes, from a size such as ``4GB`` or ``500 MiB``."""
    if isinstance(size, str):
        match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([kmgt])(i?)b?\s*", size.lower())
        if not match:
            raise InputError(f"--memory {size!r} is not a size. Write it like 4GB or 500MB.")
        base = 1024 if match[3] else 1000
        size = int(float(match[1]) * base ** ("kmgt".index(match[2]) + 1))
    if size < LEAST_MEMORY:
        raise InputError(f"--memory must be at least {LEAST_MEMORY // 10**6}MB.")
    return size


@dataclass(frozen=True)
class Workers:
    """Runs a function over partitions and yields the results in the partitions' order.

    Callers cut work into partitions that do not depend on ``jobs``, so results do not either.
    """

    jobs: int = field(default_factory=available_cores)
    memory: int = DEFAULT_MEMORY
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise InputError(f"--jobs must be at least 1, not {self.jobs}.")

    @classmethod
    def of(
        cls, jobs: int | None, memory: str | int | None, scheduler: str | None = None
    ) -> "Workers":
        """From a user's options. Each job holds a partition, so either one follows the other."""
        if memory is None:
            jobs = available_cores() if jobs is None else jobs
            return cls(jobs, max(DEFAULT_MEMORY, jobs * MEMORY_PER_JOB), scheduler)
        size = parse_memory(memory)
        affordable = min(available_cores(), max(1, size // MEMORY_PER_JOB))
        return cls(affordable if jobs is None else jobs, size, scheduler)

    def map(
        self,
        function: Callable[[Shared, Part], Output],
        shared: Shared,
        parts: Iterable[Part],
        *,
        holds_gil: bool = False,
    ) -> Iterator[Output]:
        """``function(shared, part)`` for each part, on the cluster if there is one.

        The function must be importable, its arguments picklable, and a repeat harmless: a
        cluster runs a part again when its worker dies. ``holds_gil`` asks for processes.
        """
        if self.scheduler:
            client = _cluster(self.scheduler)
            # As a task, not scattered data, so that the scheduler can restore it after a death.
            held = client.submit(_unbox, _Box(shared), pure=False)
            submit = partial(client.submit, _call_boxed, function, held, pure=False)
            ahead = 4 * max(1, sum(client.nthreads().values()))
            return _in_order(lambda part: submit(_Box(part)), parts, ahead)
        if holds_gil and self.jobs > 1:
            return self._processes(partial(function, shared), parts)
        return self.threads(partial(function, shared), parts)

    def _processes(
        self, function: Callable[[Part], Output], parts: Iterable[Part]
    ) -> Iterator[Output]:
        """They end with the work, so that no later step shares the memory with them."""
        from loky import ProcessPoolExecutor

        # With a timeout, the workers of a killed command do not wait for ever.
        pool = ProcessPoolExecutor(self.jobs, timeout=10, initializer=tune_process)
        try:
            # The shutdown drops what is pending, and would trip over a cancelled part.
            yield from _in_order(partial(pool.submit, function), parts, 4 * self.jobs, cancel=False)
        finally:
            pool.shutdown(kill_workers=True)

    def threads(
        self, function: Callable[[Part], Output], parts: Iterable[Part]
    ) -> Iterator[Output]:
        """``function(part)`` for each part, always on this machine."""
        if self.jobs == 1:
            yield from map(function, parts)
            return
        # Held here, since threadpoolctl heeds only one thread at a time.
        with one_blas_thread, ThreadPoolExecutor(self.jobs) as pool:
            yield from _in_order(lambda part: pool.submit(function, part), parts, 2 * self.jobs)


def _in_order(
    submit: Callable[[Part], Any], parts: Iterable[Part], ahead: int, cancel: bool = True
) -> Iterator[Any]:
    """Keep a bounded number of parts in flight, so that results do not pile up in memory."""
    pending: deque[Any] = deque()
    try:
        for part in parts:
            pending.append(submit(part))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending if cancel else ():
            future.cancel()


class _Box:
    """Keeps Dask from reading tuples and dataclasses as task graphs."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unbox(box: _Box) -> Any:
    return box.value


def _call_boxed(function: Callable[[Any, Any], Any], shared: Any, part: _Box) -> Any:
    return function(shared, part.value)


@cache
def _cluster(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install midmod's 'cluster' extra.") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
