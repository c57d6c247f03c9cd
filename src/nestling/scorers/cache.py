"""Work that the trials of one study share, held within a memory budget."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

MEGABYTE = 2**20
WORKER_BYTES = 600 * MEGABYTE
"""The most that a worker is given. More buys little, since kernel rows are cheap to recompute."""
NEWCOMER_BYTES = 32 * MEGABYTE
"""The most that is spent on values that have been asked for only once."""
TRUSTED_REQUESTS = 24
"""The values of a study's first trial are kept at once, or large ones would be made twice."""
IDLE_REQUESTS = 256
"""A value that this many requests have passed by is no part of the current cycle of folds."""


@dataclass
class _Entry:
    value: Any
    nbytes: int
    last_request: int


class Cache:
    """Keeps what is asked for repeatedly.

    A new value waits in a short queue, and is kept once its key comes again, so values that are
    used once never pile up. A full cache gives up only idle values. Folds come in a cycle, so
    dropping the least recently used one would always drop the one that is needed next.
    """

    def __init__(self, budget_bytes: int) -> None:
        self._scratch_limit = budget_bytes * 3 // 8
        self._newcomer_limit = min(budget_bytes // 8, NEWCOMER_BYTES)
        self._kept_limit = budget_bytes - self._scratch_limit - self._newcomer_limit
        self._newcomers: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._kept: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._newcomer_bytes = self._kept_bytes = self._requests = 0
        self._seen: set[int] = set()
        self._scratch = np.empty(0, np.float32)

    @property
    def nbytes(self) -> int:
        return self._newcomer_bytes + self._kept_bytes + self._scratch.nbytes

    def get[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """The value of `key`, from `make()` if it is not held."""
        if entry := self._request(key):
            return entry.value
        if entry := self._newcomers.pop(key, None):
            self._newcomer_bytes -= entry.nbytes
        else:
            value = make()
            # A key that holds a fold keeps it alive, so it counts too.
            entry = _Entry(value, _size(key) + _size(value), self._requests)
        wanted = self._came_before(key) or self._requests <= TRUSTED_REQUESTS
        if wanted and self._make_room(entry.nbytes):
            self._keep(key, entry.value, entry.nbytes)
        else:
            self._queue(key, entry)
        return entry.value

    def get_if_kept[T](self, key: Hashable, nbytes: int, make: Callable[[], T]) -> T | None:
        """For a value that pays only when reused: None on a first request, or without room."""
        if entry := self._request(key):
            return entry.value
        nbytes += _size(key)
        if not (self._came_before(key) and self._make_room(nbytes)):
            return None
        value = make()
        self._keep(key, value, nbytes)
        return value

    def scratch(self, wanted: int, needed: int) -> np.ndarray:
        """Reusable float32 work space: `wanted` items if the budget allows, `needed` at least."""
        size = max(needed, min(wanted, self._scratch_limit // 4))
        if len(self._scratch) < size:
            self._scratch = np.empty(size, np.float32)
        return self._scratch[:size]

    def _request(self, key: Hashable) -> _Entry | None:
        self._requests += 1
        if entry := self._kept.get(key):
            entry.last_request = self._requests
            self._kept.move_to_end(key)
        return entry

    def _came_before(self, key: Hashable) -> bool:
        code = hash(key)
        known = code in self._seen
        self._seen.add(code)
        return known

    def _make_room(self, nbytes: int) -> bool:
        if nbytes > self._kept_limit:
            return False
        while self._kept_bytes + nbytes > self._kept_limit:
            key, oldest = next(iter(self._kept.items()))
            if self._requests - oldest.last_request < IDLE_REQUESTS:
                return False
            self._kept_bytes -= self._kept.pop(key).nbytes
        return True

    def _keep(self, key: Hashable, value: Any, nbytes: int) -> None:
        self._kept[key] = _Entry(value, nbytes, self._requests)
        self._kept_bytes += nbytes

    def _queue(self, key: Hashable, entry: _Entry) -> None:
        if entry.nbytes > self._newcomer_limit:
            return
        self._newcomers[key] = entry
        self._newcomer_bytes += entry.nbytes
        while self._newcomer_bytes > self._newcomer_limit or len(self._newcomers) > IDLE_REQUESTS:
            self._newcomer_bytes -= self._newcomers.popitem(last=False)[1].nbytes


def _size(value: Any) -> int:
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, tuple | list):
        return sum(map(_size, value))
    return sum(getattr(each, "nbytes", 0) for each in getattr(value, "__dict__", {}).values())


def memory_budget(n_workers: int) -> int:
    """Bytes for each worker's cache. Together they take at most a quarter of the memory."""
    import psutil

    memory = min([psutil.virtual_memory().total, *container_limits()])
    return min(WORKER_BYTES, memory // (4 * n_workers))


def container_limits(root: Path = Path("/")) -> list[int]:
    """The memory limits of this process's control groups (version 1 or 2) and their parents."""
    membership = root / "proc/self/cgroup"
    if not membership.exists():
        return []
    files = []
    for line in membership.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for each in (group, *group.parents):
            if not controllers:
                files.append(root / "sys/fs/cgroup" / each / "memory.max")
            elif "memory" in controllers.split(","):
                files.append(root / "sys/fs/cgroup/memory" / each / "memory.limit_in_bytes")
    limits = [file.read_text().strip() for file in files if file.exists()]
    return [int(limit) for limit in limits if limit != "max"]
