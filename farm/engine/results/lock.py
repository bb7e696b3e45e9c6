"""Keeps two processes from writing one results folder. A dead holder blocks nobody."""

import json
import os
import socket
import time
import uuid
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
    """On a disk, the operating system's lock. Object storage has none, so there it is a renewed lease."""

    def __init__(
        self, store: Store, if_taken: str = "another process is writing this results folder"
    ) -> None:
        self._store, self._if_taken = store, if_taken
        self._file = FileLock(store.path / _NAME, thread_local=False) if store.path else None
        self._id = uuid.uuid4().hex
        self._renewed_at = 0.0

    def acquire(self) -> None:
        """Raises `InputError` while another process is writing the folder."""
        if not (self._lock_file(self._file) if self._file else self._take_lease()):
            raise InputError(f"{self._store}: {self._if_taken}.")

    def renew(self) -> None:
        """Call every few seconds, and before writing. Raises `FarmError` if the lease was lost."""
        if self._file or time.time() - self._renewed_at < _LEASE_S / 6:
            return
        if self._lease().get("id") not in (self._id, None):
            raise FarmError(f"{self._store}: another process has taken over this results folder.")
        self._write_lease()

    def require_free(self) -> None:
        """Raises `InputError` while another process is writing the folder. Nobody writes a read-only one."""
        if not self._store.path or os.access(self._store.path, os.W_OK):
            self.acquire()
            self.release()

    def release(self) -> None:
        """Let the next writer in."""
        if self._file:
            self._file.release()
        elif self._lease().get("id") == self._id:
            self._store.delete(_NAME)

    @staticmethod
    def _lock_file(file: FileLock) -> bool:
        try:
            file.acquire(timeout=_PATIENCE_S)
        except Timeout:
            return False
        return True

    def _take_lease(self) -> bool:
        deadline = time.monotonic() + _PATIENCE_S
        while _is_held(self._lease()):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.5)
        self._write_lease()
        time.sleep(0.5)  # Of two processes that wrote at once, only the later finds its own lease.
        return self._lease().get("id") == self._id

    def _lease(self) -> dict[str, Any]:
        return json.loads(self._store.read(_NAME)) if self._store.exists(_NAME) else {}

    def _write_lease(self) -> None:
        now = time.time()
        lease = {"id": self._id, "host": socket.gethostname(), "pid": os.getpid(), "at": now}
        self._store.write(_NAME, json.dumps(lease).encode())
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
