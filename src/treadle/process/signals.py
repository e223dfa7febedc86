"""The signals that ask this process to stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def stop_signals() -> list[signal.Signals]:
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM] if under_nohup else [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@contextmanager
def trapped(handle: Callable[[int, object], None]) -> Iterator[None]:
    """Send them to `handle` meanwhile. Only the main thread can; on another, nothing changes."""
    in_main = threading.current_thread() is threading.main_thread()
    former = {number: signal.signal(number, handle) for number in stop_signals() if in_main}
    try:
        yield
    finally:
        for number, handler in former.items():
            signal.signal(number, handler)
