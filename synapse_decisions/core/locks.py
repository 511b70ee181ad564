"""A lock that survives `os.fork()`."""

import os
import threading
from weakref import WeakSet


class Lock:
    """A reentrant lock that is free in a forked child, where the thread that held it no longer exists."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        _LOCKS.add(self)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *exception: object) -> None:
        self._lock.release()


def _free_all() -> None:
    for lock in _LOCKS:
        lock._lock = threading.RLock()


_LOCKS = WeakSet[Lock]()
os.register_at_fork(after_in_child=_free_all)
