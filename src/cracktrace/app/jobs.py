"""Long work in a thread of its own, which the page watches and can cancel."""

import logging
import threading
import time
from collections.abc import Callable

from cracktrace.core.errors import CancelledError, CracktraceError


class Job:
    """``work`` gets the job, whose ``report``, ``warn`` and ``cancel`` suit the public API."""

    def __init__(self, title: str, work: Callable[["Job"], object]) -> None:
        self.title, self.note, self.error = title, "", ""
        self.done = self.total = 0
        self.warnings: list[str] = []
        self.cancel = threading.Event()
        self._since = time.monotonic(), 0
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    @property
    def left_s(self) -> float | None:
        since_s, done_then = self._since
        if self.done <= done_then:
            return None
        return (time.monotonic() - since_s) / (self.done - done_then) * (self.total - self.done)

    def report(self, done: int, total: int, note: str) -> None:
        if not self.total or done < self.done:  # A new count has begun.
            self._since = time.monotonic(), done
        self.done, self.total, self.note = done, total, note

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def stop(self) -> None:
        self.cancel.set()
        self.wait()

    def wait(self) -> None:
        self._thread.join()

    def _run(self, work: Callable[["Job"], object]) -> None:
        try:
            work(self)
        except CancelledError:
            pass
        except (CracktraceError, OSError) as error:
            self.error = str(error)
        except Exception as error:  # The page must not take a crash for success.
            logging.getLogger(__name__).exception("%s failed", self.title)
            self.error = f"{self.title} failed unexpectedly: {error!r}"
