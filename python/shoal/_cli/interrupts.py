"""Stops the command at once on a signal, with nothing left half written."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from shoal._cli import writing
from shoal._cli.errors import report

_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_stopping = threading.Lock()


def _stop(number: int, _: object) -> None:
    if not _stopping.acquire(blocking=False):  # A second signal must not cut the removal short.
        return
    try:
        writing.abandon()
        if sys.stderr.isatty():
            print(file=sys.stderr)  # Leaves the line of the progress bar.
        report(f"interrupted by {signal.Signals(number).name}")
    finally:
        # A shell ends its loop only if the command dies of the signal. A container's first process cannot.
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        os._exit(128 + number)


def run_interruptibly(work: Callable[[], int]) -> int:
    """Python handles signals only in an idle main thread, and one large matrix would keep that busy for minutes."""
    heeded = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]  # As under nohup.
    previous = {number: signal.signal(number, _stop) for number in heeded}
    try:
        with ThreadPoolExecutor(1) as worker:
            return worker.submit(work).result()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
