"""What one driver can take: trials written and scheduled a second, and memory over a long sweep.

    python benchmarks/ceilings.py [STORE_URI ...]

Give PostgreSQL or MLflow server URIs of scratch stores to time those too.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from processes import NESTLING, measure

from nestling.config.compose import compose_jobs
from nestling.results import Trial
from nestling.stats.metrics import METRICS
from nestling.sweep.driver import Sweep
from nestling.sweep.prepare import prepare
from nestling.tracking import runs
from nestling.tracking.location import Location
from nestling.tracking.store import Store


def time_writer(uri: str) -> None:
    store, rng = Store(Location.parse(uri), create=True), np.random.default_rng(0)
    experiment, size = store.experiment("ceilings/trials"), min(500, store.writer.batch_size)
    trials = [
        Trial(
            n,
            {"model.C": rng.random(), "model.gamma": rng.random()},
            1,
            2,
            0.5,
            {name: rng.random() for name in METRICS},
            [[9.0, 1.0], [2.0, 5.0]],
        )
        for n in range(size)
    ]
    start = time.perf_counter()
    for _ in range(8):
        store.write([runs.trial_run(t, "j" * 32, "s" * 32, ("a", "b")) for t in trials], experiment)
    each = (time.perf_counter() - start) / (8 * size)
    scheme = store.location.uri.partition(":")[0]
    print(f"writer, {scheme}: {each * 1e3:.2f} ms a trial, {1 / each:,.0f} a second")


def time_driver(label: str, settings: dict[str, str]) -> None:
    """The driver is one process, so its CPU time for each trial caps any number of workers."""
    requests = prepare(compose_jobs({"sampler": "cs_pso", "seed": "range(4)"} | settings, True))
    driver, wall = time.process_time(), time.perf_counter()
    assert not any(outcome.error for outcome in Sweep(requests, may_fork=True).run())
    n_trials = sum(request.n_trials for request in requests)
    each = (time.process_time() - driver) / n_trials
    print(f"driver, {label}: {each * 1e3:.2f} ms of CPU a trial, {1 / each:,.0f} a second", end=" ")
    print(f"({n_trials:,} trials in {time.perf_counter() - wall:.1f} s)")


def time_dask() -> None:
    from distributed import LocalCluster

    # The scheduler shares this process, so its work is counted with the driver's.
    with LocalCluster(
        n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as cluster:
        dask = {"compute": "dask", "compute.address": cluster.scheduler_address}
        time_driver("with Dask's scheduler, untracked", {"tracking.enabled": "false"} | dask)


def watch_memory(folder: Path) -> None:
    sweep = ["-m", "model=logreg", "sampler=cs_pso", "seed=range(63)", "cv.inner_repeats=1"]
    seconds, megabytes, _ = measure([*NESTLING, *sweep], folder)
    fifths = ", ".join(f"{part.max():.0f}" for part in np.array_split(np.array(megabytes), 5))
    size = (folder / "mlruns/mlflow.db").stat().st_size / 1e6
    print(
        f"100,800 trials in {seconds:.0f} s, {size:.0f} MB stored. Peak MB in each fifth: {fifths}"
    )
    print(f"compare on that store: {measure([*NESTLING, 'compare'], folder).seconds:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for uri in [f"{scratch}/writer", *sys.argv[1:]]:
            time_writer(uri)
        time_driver("untracked", {"tracking.enabled": "false"})
        time_driver("on SQLite", {"tracking.uri": f"{scratch}/driver"})
        time_dask()
        watch_memory(Path(scratch))
