"""Write runs through MLflow's public client: for servers, and databases that we do not know."""

from concurrent.futures import ThreadPoolExecutor

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag

from nestling.tracking.runs import Run


class ClientWriter:
    batch_size = 64

    def __init__(self, client: MlflowClient, threads: int) -> None:
        self._client, self._threads = client, threads

    def write(self, runs: list[Run], experiment_id: str, artifacts: str) -> list[str]:
        """Create or end each run. A run that is cut short stays RUNNING, and can be ended later."""
        pool = ThreadPoolExecutor(self._threads)
        try:
            return list(pool.map(lambda run: self._write(run, experiment_id), runs))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def tag_experiment(self, experiment_id: str, tags: dict[str, str]) -> None:
        for key, value in tags.items():
            self._client.set_experiment_tag(experiment_id, key, value)

    def _write(self, run: Run, experiment_id: str) -> str:
        client, end = self._client, int((run.end or 0) * 1000)
        run_id = (
            run.id
            or client.create_run(
                experiment_id, int(run.start * 1000), run.tags, run.name
            ).info.run_id
        )
        series = {key: [(0, value)] for key, value in run.metrics.items()} | run.series
        client.log_batch(
            run_id,
            [Metric(key, v, end, step) for key, points in series.items() for step, v in points],
            [Param(key, value) for key, value in run.params.items()],
            [RunTag(key, value) for key, value in run.tags.items() if run.id],
            synchronous=True,
        )
        if run.id or run.status != "RUNNING":
            client.set_terminated(run_id, run.status, end)
        return run_id
