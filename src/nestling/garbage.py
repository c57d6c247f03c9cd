"""Python's collector rescans the scientific stack as it is imported, and finds nothing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

RARELY = (200_000, 20, 20)


@contextmanager
def rarely_collected() -> Iterator[None]:
    """Collect less often within the block, which saves over a second of imports."""
    before = gc.get_threshold()
    gc.set_threshold(*RARELY)
    try:
        yield
    finally:
        gc.set_threshold(*before)
