"""Keeps two processes from writing one results folder. A dead holder blocks nobody."""

import json
import os
import random
import socket
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock, Timeout

from farm.core.errors import FarmError, InputError
from farm.engine.results.store import Store

_NAME = ".farm-lock"
# A killed farm's writer takes a moment to notice and die.
_PATIENCE_S = 5.0
_LEASE_S = 60.0


class FolderLock:
    """On a disk, the operating system's lock. Object storage has none, so there it is a renewed lease.

    Each contender writes a lease of its own and then looks for others. Of two, at least one sees the other's
    and steps back, however slow either is. Machines' clocks differ, so the storage's tells a lease's age.
    """

    def __init__(
        self, store: Store, if_taken: str = "another process is writing this results folder"
    ) -> None:
        self._store, self._if_taken = store, if_taken
        self._file = FileLock(store.path / _NAME, thread_local=False) if store.path else None
        self._name = f"{_NAME}-{uuid.uuid4().hex}"
        self._renewed_at = 0.0

    def acquire(self) -> None:
        """Raises `InputError` while another process is writing the folder."""
        if not (self._lock_file(self._file) if self._file else self._take_lease()):
            raise InputError(f"{self._store}: {self._if_taken}.")

    def renew(self) -> None:
        """Call every few seconds, and before writing. Raises `FarmError` if the lease was lost."""
        # Unlike the monotonic clock, this one goes on while a laptop sleeps. But it may be set back.
        age_s = time.time() - self._renewed_at
        if self._file or 0 <= age_s < _LEASE_S / 6:
            return
        has_lapsed = not 0 <= age_s <= _LEASE_S / 2
        if self._store.exists(self._name):
            self._write_lease()
            if not (has_lapsed and self._has_rival()):
                return
            self.release()
        raise FarmError(f"{self._store}: another process has taken over this results folder.")

    def require_free(self) -> None:
        """Raises `InputError` while another process is writing the folder. Nobody writes a read-only one."""
        if not self._store.path or os.access(self._store.path, os.W_OK):
            self.acquire()
            self.release()

    def release(self) -> None:
        """Let the next writer in."""
        if self._file:
            self._file.release()
        else:
            self._renewed_at = 0.0
            self._store.delete(self._name)

    @staticmethod
    def _lock_file(file: FileLock) -> bool:
        try:
            file.acquire(timeout=_PATIENCE_S)
        except Timeout:
            return False
        return True

    def _take_lease(self) -> bool:
        deadline = time.monotonic() + _PATIENCE_S
        while True:
            if not self._has_rival():
                self._write_lease()
                if not self._has_rival():
                    return True
                self.release()
            if time.monotonic() > deadline:
                return False
            time.sleep(random.SystemRandom().uniform(0.05, 0.5))

    def _has_rival(self) -> bool:
        """Whether another lease is held. Those that have run out are deleted, which tells their holders."""
        for name in self._store.names_beginning(_NAME):
            with suppress(FileNotFoundError):
                if name != self._name:
                    if (
                        _may_live(json.loads(self._store.read(name) or "{}"))
                        and self._age_s(name) <= _LEASE_S
                    ):
                        return True
                    self._store.delete(name)
        return False

    def _age_s(self, name: str) -> float:
        self._store.write(probe := f".farm-clock-{uuid.uuid4().hex}", b"")
        try:
            return self._store.written_at(probe) - self._store.written_at(name)
        finally:
            self._store.delete(probe)

    def _write_lease(self) -> None:
        now = time.time()
        lease = {"host": _this_machine(), "pid": os.getpid(), "at": now}
        self._store.write(self._name, json.dumps(lease).encode())
        self._renewed_at = now


def _this_machine() -> str:
    """Machines and containers may share a name, but a process id means the same only where this agrees."""
    namespace = Path("/proc/self/ns/pid").resolve().name
    return f"{socket.gethostname()} {psutil.boot_time()} {namespace}"


def _may_live(lease: dict[str, Any]) -> bool:
    if not lease or lease["host"] != _this_machine():
        return bool(lease)
    try:
        return psutil.Process(lease["pid"]).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
