"""Writing the tables and the report again after edits, without holding up the next one."""

import logging
import threading
from pathlib import Path

from cracktrace.core.errors import CracktraceError
from cracktrace.review.session import ReviewSession, publish_folder
from cracktrace.workers.local import in_processes

# The pause grows with what publishing costs.
_PAUSE_S, _PAUSE_PER_PHOTO_S = 8, 0.01


class Publisher:
    """Whoever else writes the outputs, as a run does, holds ``lock`` meanwhile."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def publish_now(self, session: ReviewSession, *, always: bool = False) -> list[str]:
        self._cancel()
        with self.lock:
            return session.publish(always=always)

    def publish_soon(self, session: ReviewSession) -> None:
        """Do it after a pause in the edits."""
        self._cancel()
        pause_s = _PAUSE_S + _PAUSE_PER_PHOTO_S * len(session.results)
        self._timer = threading.Timer(pause_s, self._publish_apart, (session,))
        self._timer.daemon = True
        self._timer.start()

    def _cancel(self) -> None:
        if self._timer is not None:
            self._timer.cancel()

    def _publish_apart(self, session: ReviewSession) -> None:
        """In a thread, it would compete with edits for the interpreter."""
        with self.lock:
            if session.is_published:
                return
            try:
                folders: list[Path] = [session.results.folder.root]
                list(in_processes(publish_folder, folders, workers=1))
            except (CracktraceError, OSError) as error:  # Excel may have a table open.
                logging.getLogger(__name__).warning(
                    "Edits are saved, but not yet shown in the tables: %s", error
                )
