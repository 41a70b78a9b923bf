"""Worker processes on this machine. One that dies costs only the item that it was on."""

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import cv2
import loky
import psutil

Item = TypeVar("Item")
Result = TypeVar("Result")

# One item in hand and one waiting, so that a worker never idles while its result is stored.
_ITEMS_PER_WORKER = 2
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # loky would take the buffers of one large photo for a leak, and restart the worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9",
    # glibc would hand each picture's buffers back to the system, which clears them for the next.
    **dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(2**28)),
}
# In a worker: the function, which is sent once and not with every item.
_FUNCTIONS: list[Callable[[Any], Any]] = []


@dataclass(frozen=True, slots=True)
class Lost:
    """Stands for the result of an item whose worker died."""

    cause: str = "Its worker process died, perhaps for lack of memory."


def core_count() -> int:
    """Return the cores that this process may use, within a container's limits."""
    return int(loky.cpu_count())


def in_processes(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int,
    follows: Callable[[Item], bool] = lambda _: False,
) -> Generator[tuple[Item, Result | Lost], None, None]:
    """Yield each item with its result, as they finish. With 0 workers, work in this process.

    Items are drawn only as workers become free. Closing the iterator kills the workers.

    Args:
        follows: Says that an item is quickest in the worker that has the one before it.
    """
    if workers == 0:
        yield from ((item, function(item)) for item in items)
        return
    with ExitStack() as stack:
        pool = [_Worker(function) for _ in range(workers)]
        for worker in pool:
            stack.callback(worker.stop)
        worker = pool[0]
        for item in items:
            if not follows(item):
                while all(len(one.queue) >= _ITEMS_PER_WORKER for one in pool):
                    yield from _take_finished(pool)
                worker = min(pool, key=lambda one: len(one.queue))
            worker.submit(item)
        while any(worker.queue for worker in pool):
            yield from _take_finished(pool)


class _Worker(Generic[Item, Result]):
    """A pool of one process: in a shared pool, a death fails all items and names none."""

    def __init__(self, function: Callable[[Item], Result]) -> None:
        self._function = function
        self._executor: loky.ProcessPoolExecutor | None = None
        self.queue: deque[tuple[Item, Future[Result]]] = deque()

    def submit(self, item: Item) -> None:
        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(
                max_workers=1,
                initializer=_prepare,
                initargs=(self._function, os.getpid()),
                env=_ENVIRONMENT,
            )
        try:
            future = self._executor.submit(_call, item)
        except BrokenExecutor as error:
            if not self.queue:  # It died while idle, at no item's cost.
                self.stop()
                return self.submit(item)
            future = Future()
            future.set_exception(error)
        self.queue.append((item, future))

    def take(self) -> tuple[Item, Result | Lost]:
        item, future = self.queue.popleft()
        try:
            return item, future.result()
        except BrokenExecutor:
            waiting = [other for other, _ in self.queue]
            self.stop()
            for other in waiting:
                self.submit(other)
            return item, Lost()

    def stop(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=bool(self.queue))
        self._executor = None
        self.queue.clear()


def _take_finished(pool: list[_Worker[Item, Result]]) -> Iterator[tuple[Item, Result | Lost]]:
    oldest = {worker.queue[0][1]: worker for worker in pool if worker.queue}
    for future in wait(oldest, return_when=FIRST_COMPLETED).done:
        yield oldest[future].take()


def _prepare(function: Callable[[Any], Any], parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C for all.
    cv2.setNumThreads(1)
    _FUNCTIONS.append(function)
    gc.freeze()  # The collector would walk all the libraries again and again.
    threading.Thread(target=_leave_with, args=(parent_id,), daemon=True).start()


def _call(item: Any) -> Any:
    return _FUNCTIONS[0](item)


def _leave_with(parent_id: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(1)
    os._exit(1)
