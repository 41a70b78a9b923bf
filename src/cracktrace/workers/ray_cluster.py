"""The same function on a Ray cluster."""

import logging
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from cracktrace.core.errors import CracktraceError, UsageError, needs_extra
from cracktrace.workers.local import Item, Lost, Result

_ITEMS_PER_CORE = 2
_RETRIES = 3
_CHECK_EVERY_S = 10


@contextmanager
def connect_to_ray(address: str) -> Iterator[None]:
    """Join a cluster, or with ``local`` start a private one. A program's own connection is kept."""
    is_local = address.lower() == "local"
    # Ray reads these when it is imported and when it starts its processes.
    settings = {"RAY_USAGE_STATS_ENABLED": "0"} | ({"RAY_AUTH_MODE": "token"} if is_local else {})
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    with needs_extra("ray", "Running on Ray"):
        import ray
    was_connected = ray.is_initialized()
    try:
        if not was_connected:
            private: dict[str, Any] = {"include_dashboard": False}
            try:
                ray.init(
                    "local" if is_local else address,
                    logging_level=logging.ERROR,
                    log_to_driver=False,
                    **private if is_local else {},
                )
            except Exception as error:  # Ray's errors share no base class.
                raise UsageError(f"The Ray cluster at {address} cannot be used: {error}") from error
        yield
    finally:
        if not was_connected:
            ray.shutdown()
        for name, value in before.items():
            os.environ.pop(name) if value is None else os.environ.update({name: value})


def on_ray(
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Generator[tuple[Item, Result | Lost], None, None]:
    """Yield each item with its result, as they finish. A lost worker's items are tried again."""
    import ray

    task = ray.remote(num_cpus=1, max_retries=_RETRIES)(_call)
    shared = ray.put(function)
    pending: dict[Any, Item] = {}

    def take() -> tuple[Item, Result | Lost]:
        while not (ready := ray.wait(list(pending), timeout=_CHECK_EVERY_S)[0]):
            if not any(node["Alive"] for node in ray.nodes()):
                raise CracktraceError("The Ray cluster has lost all its nodes. Run this again.")
        (finished,) = ready
        try:
            return pending[finished], ray.get(finished)
        except (ray.exceptions.RayTaskError, ray.exceptions.RaySystemError) as error:
            raise CracktraceError(
                f"A Ray node cannot run cracktrace. Install the same version on all. {error}"
            ) from error
        except ray.exceptions.RayError:
            return pending[finished], Lost(f"Its Ray worker died, {_RETRIES + 1} times over.")
        finally:
            del pending[finished]

    try:
        room = 0
        for number, item in enumerate(items):
            if number % 100 == 0:  # The cluster may grow or shrink.
                room = _ITEMS_PER_CORE * max(1, int(ray.cluster_resources().get("CPU", 1)))
            while len(pending) >= room:
                yield take()
            pending[task.remote(shared, item)] = item
        while pending:
            yield take()
    finally:
        for unfinished in pending:
            ray.cancel(unfinished)


def _call(function: Any, item: Any) -> Any:
    import cv2

    cv2.setNumThreads(1)
    return function(item)
