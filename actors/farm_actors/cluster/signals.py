"""Ctrl-C and SIGTERM as a request to stop in good order."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class StopRequest(threading.Event):
    """A request to stop. The first signal sets it, and leaves its number."""

    signal_number: int | None = None


@contextmanager
def handlers_kept() -> Iterator[None]:
    """Undo whatever is done to the handlers inside; Ray installs its own when it starts."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in _SIGNALS if in_main_thread}
    try:
        yield
    finally:
        for number, handler in before.items():
            if handler is not None:
                signal.signal(number, handler)


@contextmanager
def stop_on_signal() -> Iterator[StopRequest]:
    """Turn the first signal into a request to stop. A second Ctrl-C interrupts at once."""
    request = StopRequest()

    def handle(number: int, frame: FrameType | None) -> None:
        if request.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        request.signal_number = number
        # Not set here: the interrupted code may be holding the event's lock.
        threading.Thread(target=request.set).start()

    with handlers_kept():
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                signal.signal(number, handle)
        yield request


def is_under_slurm() -> bool:
    """Whether this process belongs to a Slurm job."""
    return "SLURM_JOB_ID" in os.environ


@contextmanager
def spared_by_slurm() -> Iterator[None]:
    """Processes that start in here don't hear the SIGTERM that Slurm sends to all of a job's at once.

    Ray has to outlive the farm's last flush.
    """
    with ExitStack() as stack:
        if is_under_slurm():
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def hear_sigterm() -> None:
    """Undo `spared_by_slurm` for users' code, which could not otherwise end the processes that it starts."""
    if is_under_slurm():
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
