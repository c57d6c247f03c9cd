"""What MLflow's own panels show of a job: its source and user, its dataset and its logged model."""

import getpass
import json
import re
import sys
from contextlib import suppress
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Dataset as LoggedDataset
from mlflow.entities import DatasetInput, InputTag, LoggedModel, LoggedModelOutput, Metric, Run
from mlflow.exceptions import MlflowException

from nestling.data.dataset import Dataset
from nestling.results import JobResult
from nestling.tracking import runs

_MODEL_TAGS = (runs.OPTIMISTIC, runs.NOTE, runs.USER, "mlflow.source.name", "mlflow.source.type")


def origin() -> dict[str, str]:
    """Tags for the user and the program. Its arguments are left out: they may name patients."""
    program = Path(sys.argv[0] if sys.argv else "")
    source = program.parent.name if program.name == "__main__.py" else program.name
    if source in ("", "-", "-c"):
        source = "python"
    tags = {"mlflow.source.name": source, "mlflow.source.type": "LOCAL"}
    with suppress(KeyError, OSError):  # a container's user may have no name
        tags[runs.USER] = getpass.getuser()
    return tags


def describe_dataset(dataset: Dataset) -> LoggedDataset:
    """Its name, digest and columns, and no value."""
    types = {name: "string" if name in dataset.levels else "double" for name in dataset.features}
    types[dataset.target] = "string" if dataset.classes else "double"
    columns = [{"type": kind, "name": name, "required": True} for name, kind in types.items()]
    return LoggedDataset(
        name=dataset.name[:500],
        digest=dataset.digest[:12],
        source_type="code",
        source=json.dumps({"tags": {}}),
        schema=json.dumps({"mlflow_colspec": columns}),
        profile=json.dumps({"num_rows": len(dataset.y)}),
    )


def log_dataset(client: MlflowClient, run_id: str, dataset: LoggedDataset) -> None:
    inputs = [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])]
    try:
        client.log_inputs(run_id, inputs)
    except MlflowException:  # another command may have added the same dataset at that moment
        client.log_inputs(run_id, inputs)


def log_model(client: MlflowClient, job: Run, result: JobResult, folder: Path) -> None:
    """The job's model, with its estimates, which MLflow puts on the job as well."""
    assert job.inputs and job.outputs
    run_id = job.info.run_id
    model = _find_model(client, job) or client.create_logged_model(
        job.info.experiment_id,
        re.sub(r"""[/:.%"']""", "_", job.info.run_name),
        run_id,
        tags={key: job.data.tags[key] for key in _MODEL_TAGS if key in job.data.tags},
        params={"model": result.method.model.name} | runs.logged_params(result.final.params),
    )
    client.log_model_artifacts(model.model_id, str(folder))
    data = job.inputs.dataset_inputs[0].dataset
    # With the job's own start as their time, the values of a second attempt are not added twice.
    metrics = [
        Metric(key, value, job.info.start_time, 0, model.model_id, data.name, data.digest)
        for key, value in runs.estimates(result).items()
    ]
    client.log_batch(run_id, metrics, synchronous=True)
    if model.model_id not in [each.model_id for each in job.outputs.model_outputs]:
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
    client.finalize_logged_model(model.model_id, "READY")


def _find_model(client: MlflowClient, job: Run) -> LoggedModel | None:
    """The model that an interrupted attempt began."""
    query = f"source_run_id = '{job.info.run_id}'"
    return next(iter(client.search_logged_models([job.info.experiment_id], query)), None)
