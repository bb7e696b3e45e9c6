"""The lease of object storage, here on a disk that is told it is none."""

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
    monkeypatch.setattr(lock, "_LEASE_S", 0)
    successor.acquire()
    successor.release()

    for _ in range(2):
        with pytest.raises(FarmError, match="taken over"):
            paused.renew()
