"""The lease of object storage, here on a disk that is told it is none."""

import json
import os
import time
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from farm import FarmError, InputError
from farm.engine.results import lock
from farm.engine.results.store import Store


@pytest.fixture
def contender(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "_PATIENCE_S", 0)

    def make():
        store = Store(tmp_path)
        store.path = None
        return lock.FolderLock(store)

    return make


def test_writer_that_is_slow_between_looking_and_writing_steps_back(contender):
    slow, quick = contender(), contender()
    write = slow._write_lease
    slow._write_lease = lambda: (quick.acquire(), write())

    with pytest.raises(InputError, match="another process"):
        slow.acquire()
    quick.release()
    contender().acquire()


def test_writer_whose_lease_ran_out_learns_so_even_after_its_successor_has_gone(contender, monkeypatch):
    paused, successor = contender(), contender()
    paused.acquire()
    monkeypatch.setattr(lock, "_LEASE_S", -1)
    successor.acquire()
    successor.release()

    for _ in range(2):
        with pytest.raises(FarmError, match="taken over"):
            paused.renew()


@pytest.mark.parametrize(("skew_s", "age_s", "is_free"), [(3600, 0, False), (-3600, 90, True)])
def test_a_leases_age_is_told_by_the_storages_clock(contender, tmp_path, skew_s, age_s, is_free):
    lease = tmp_path / ".farm-lock-elsewhere"
    lease.write_text(json.dumps({"host": "elsewhere", "pid": 1, "at": time.time() - skew_s}))
    os.utime(lease, (time.time() - age_s,) * 2)

    with nullcontext() if is_free else pytest.raises(InputError, match="another process"):
        contender().acquire()


def test_another_endpoint_leaves_the_machines_role_on(monkeypatch):
    monkeypatch.setattr(os, "environ", {"AWS_ENDPOINT_URL": "http://127.0.0.1:1"})
    opened = SimpleNamespace(from_uri=lambda uri: (None, "bucket"))
    monkeypatch.setattr("farm.engine.results.store.fs", SimpleNamespace(FileSystem=opened))

    Store("s3://bucket")

    assert "AWS_EC2_METADATA_DISABLED" not in os.environ
