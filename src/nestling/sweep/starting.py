"""The first code in a worker, which loads the libraries as cheaply as it can."""

import os
import signal
from multiprocessing.connection import Connection

from nestling.garbage import rarely_collected

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
"""For libraries that have yet to be loaded."""


def start(pipe: Connection, memory: int, driver: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the driver's to handle
    os.environ.update(ONE_THREAD)
    if hasattr(os, "nice"):  # Only the driver can write to the store, so it must not fall behind.
        os.nice(4)
    with rarely_collected():
        from nestling.sweep.serving import serve
    serve(pipe, memory, driver)
