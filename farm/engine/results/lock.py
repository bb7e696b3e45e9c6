"""Keeps two processes from writing one results folder. A dead holder blocks nobody."""

import json
import os
import random
import socket
import time
import uuid
from contextlib import suppress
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
    and steps back, however slow either is.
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
        if self._file or time.time() - self._renewed_at < _LEASE_S / 6:
            return
        has_lapsed = time.time() - self._renewed_at > _LEASE_S / 2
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
                    if _is_held(json.loads(self._store.read(name) or "{}")):
                        return True
                    self._store.delete(name)
        return False

    def _write_lease(self) -> None:
        now = time.time()
        lease = {"host": socket.gethostname(), "pid": os.getpid(), "at": now}
        self._store.write(self._name, json.dumps(lease).encode())
        self._renewed_at = now


def _is_held(lease: dict[str, Any]) -> bool:
    if not lease or time.time() - lease["at"] > _LEASE_S:
        return False
    if lease["host"] != socket.gethostname():
        return True
    try:
        return psutil.Process(lease["pid"]).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
