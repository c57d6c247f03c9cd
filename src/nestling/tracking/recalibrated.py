"""A recalibrated model in the store: a run of its own beside its job's, and a version."""

import json
import tempfile
from pathlib import Path

from mlflow.entities import Metric, Param, Run

from nestling.registered import Recalibration
from nestling.results import FORMAT, JobResult, with_ends
from nestling.tracking import finished, job_files, registry, runs
from nestling.tracking.model_folder import MODEL, save_model
from nestling.tracking.store import Store

HISTORY, JOB_PARAM = "recalibrations.json", "recalibrated_job"


def job_id(run: Run) -> str | None:
    """The run id of the job whose model this run recalibrated, or None for any other run."""
    return run.data.params.get(JOB_PARAM)


def add_version(
    store: Store, name: str, job: JobResult, history: list[Recalibration], description: str
) -> int:
    """`job` holds the new model, and `history` ends with the step that made it."""
    client, last = store.client, history[-1]
    assert job.run_id
    with tempfile.TemporaryDirectory() as scratch:
        save_model(job, Path(scratch, MODEL))
        steps = json.dumps([each.model_dump(mode="json") for each in history], indent=1)
        Path(scratch, HISTORY).write_text(steps, encoding="utf-8")
        run = client.create_run(
            client.get_run(job.run_id).info.experiment_id,
            tags={runs.KIND: "recalibration", runs.FORMAT_TAG: str(FORMAT)},
            run_name=f"{last.parent} recalibrated on {last.cohort}"[:250],
        )
        run_id, now = run.info.run_id, run.info.start_time
        client.log_artifacts(run_id, scratch)
    params = {JOB_PARAM: job.run_id, "parent": last.parent, "cohort": last.cohort}
    metrics = [Metric(key, value, now, 0) for key, value in with_ends(last.after).items()]
    client.log_batch(run_id, metrics, [Param(*each) for each in params.items()])
    client.set_terminated(run_id)
    tags = registry.version_tags(job, job.method.metric, last.after)
    tags |= {"parent": last.parent, "recalibrated_on": last.cohort}
    source = f"{run.info.artifact_uri}/{MODEL}"
    version = client.create_model_version(name, source, run_id, tags, description=description)
    return int(version.version)


def load_run(store: Store, run: Run, job: JobResult) -> tuple[JobResult, list[Recalibration]]:
    """The job with the run's model in place of its own, and the steps between the two."""
    with finished.folder(store, run) as (path, _):
        with job_files.reading(HISTORY):
            steps = json.loads((path / HISTORY).read_text(encoding="utf-8"))
            history = [Recalibration.model_validate(each) for each in steps]
        return job.with_model(job_files.load_model(path)), history
