"""Running the command as a user does, with its time and each process's peak memory."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    main_gb: float
    worker_gb: float

    def __str__(self) -> str:
        workers = f", {self.worker_gb:.2f} GB per worker" if self.worker_gb > 0.05 else ""
        return f"{self.seconds:.1f} s; peak {self.main_gb:.2f} GB{workers}"


def cost_of(*arguments: object, source: Path | None = None) -> Cost:
    """``source`` is the src folder of another version, to run in place of this one."""
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    command = [sys.executable, "-m", "cracktrace", *map(str, arguments)]
    started_s, main_bytes, worker_bytes = time.perf_counter(), 0, 0
    process = psutil.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while True:
        with suppress(psutil.Error):
            main_bytes = max(main_bytes, process.memory_info().rss)
            worker_bytes = max([worker_bytes, *(c.memory_info().rss for c in process.children())])
        with suppress(psutil.TimeoutExpired):
            if process.wait(0.2):
                sys.exit(f"This failed: {' '.join(command)}")
            return Cost(time.perf_counter() - started_s, main_bytes / 1e9, worker_bytes / 1e9)
