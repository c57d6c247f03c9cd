"""The layout of job, study and trial runs, as plain records that either writer can take."""

import json
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from nestling.naming import flat_settings
from nestling.results import FORMAT, JobResult, StudySummary, Trial
from nestling.settings import MASK, Method, Params, direction

KIND, KEY, JOB, PARENT = "nestling.kind", "nestling.key", "nestling.job", "mlflow.parentRunId"
DATASET, DATA_HASH, SPLITS_HASH = "nestling.dataset", "nestling.data_hash", "nestling.splits_hash"
TASK, JOURNAL = "nestling.task", "nestling.journal"
OPTIMISTIC, FORMAT_TAG, ERROR = "nestling.optimistic", "nestling.format", "nestling.error"
MAX_PARAM, MAX_TAG = 6000, 8000
VIEW = "nestling"
"""A saved view of the UI's job list. Without one, the list shows no metric."""
_SHOWN = (
    "roc_auc",
    "roc_auc_low",
    "roc_auc_high",
    "balanced_accuracy",
    "sensitivity",
    "specificity",
)
VIEW_TAG = {
    f"mlflow.sharedViewState.{VIEW}": json.dumps(
        {"selectedColumns": [*(f"metrics.`{name}`" for name in _SHOWN), f"tags.`{OPTIMISTIC}`"]}
    )
}


@dataclass
class Run:
    """A new run or, with an `id`, what to add to an open one as it ends."""

    name: str = ""
    status: str = "RUNNING"
    start: float = field(default_factory=time.time)
    end: float | None = None
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    series: dict[str, list[tuple[int, float]]] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    id: str | None = None

    def __post_init__(self) -> None:
        self.params = {key: value[:MAX_PARAM] for key, value in self.params.items()}
        self.tags = {key: value[:MAX_TAG] for key, value in self.tags.items()}


def ending(run_id: str, status: str, **contents: dict) -> Run:
    return Run(id=run_id, status=status, end=time.time(), **contents)  # type: ignore[arg-type]


def new_job(name: str, key: str, method: Method, tags: dict[str, str], start: float) -> Run:
    tags = tags | {KIND: "job", KEY: key, FORMAT_TAG: str(FORMAT)}
    params = flat_settings(method) | {"dataset": tags[DATASET]}
    return Run(name[:250], start=start, params=params, tags=tags)


def finished_job(run_id: str, result: JobResult, trials_experiment: str) -> Run:
    metrics = _counts(result.matrix)
    # MLflow refuses many characters in a key, so a class such as >50K goes by its position.
    is_plain = all(re.fullmatch(r"[A-Za-z0-9_ -]{1,50}", name) for name in result.per_class)
    prefixes = [f"class_{n if is_plain else i}/" for i, n in enumerate(result.per_class)]
    for prefix, each in zip(
        ["", *prefixes], [result.estimates, *result.per_class.values()], strict=True
    ):
        for name, (value, low, high) in each.items():
            key = prefix + name
            metrics |= {key: value, f"{key}_low": low, f"{key}_high": high}
    if result.permutations:
        metrics["permutation_p"] = result.permutations.p_value
    if result.selection:
        metrics["selection_stability"] = result.selection.stability
    tags = _fitted_tags(result.final, result.matrix, result.data.classes)
    tags |= {f"nestling.version.{name}": value for name, value in result.versions.items()}
    for check in result.checks:
        key = f"nestling.check.{re.sub(r'[^A-Za-z0-9]+', '_', check.name)}"
        tags[key] = f"{tags.get(key, '')} {check.message}".strip()
    link = f"#/experiments/{trials_experiment}/runs?workflowType=machine_learning&searchFilter="
    link += f"tags.%60{JOB}%60%3D%27{run_id}%27%20and%20tags.%60{KIND}%60%3D%27{{}}%27"
    tags["mlflow.note.content"] = (
        f"See this job's [studies]({link.format('study')}) and [trials]({link.format('trial')}). "
        "Its metrics are outer-fold estimates for the whole procedure, tuning included. "
        "Its model comes from the last study, on all rows."
    )
    params = {f"best.{name}": value for name, value in _params(result.final.params).items()}
    return ending(run_id, "FINISHED", params=params, metrics=metrics, tags=tags)


def new_study(name: str, job_id: str, start: float) -> Run:
    return Run(name, start=start, tags={KIND: "study", JOB: job_id, PARENT: job_id})


def finished_study(
    run_id: str, study: StudySummary, trials: list[Trial], metric: str, classes: tuple[str, ...]
) -> Run:
    best_so_far: list[tuple[int, float]] = []
    generations = defaultdict(list)
    better = max if direction(metric) > 0 else min
    for trial in trials:
        if trial.value is not None:
            best = better(trial.value, best_so_far[-1][1]) if best_so_far else trial.value
            best_so_far.append((trial.number, best))
            generations[trial.generation].append(trial.value)
    series = {"best_so_far": best_so_far}
    if means := [(g, fmean(values)) for g, values in generations.items() if g is not None]:
        series["population_mean"] = means
    metrics = study.outer | _counts(study.matrix) if study.outer else {}
    return ending(
        run_id,
        "FINISHED",
        params=_params(study.params),
        metrics=metrics | {f"inner_{metric}": study.inner[metric]},
        series=series,
        tags=_fitted_tags(study, study.matrix, classes),
    )


def trial_name(number: int) -> str:
    return f"trial {number}"


def trial_run(trial: Trial, job_id: str, study_id: str, classes: tuple[str, ...]) -> Run:
    tags = {KIND: "trial", JOB: job_id, PARENT: study_id}
    if trial.error:
        tags[ERROR] = trial.error
    else:
        tags["confusion_matrix"] = _matrix_json(trial.matrix, classes)
    if trial.class_counts:
        tags["fitted_class_counts"] = json.dumps(trial.class_counts)
    return Run(
        trial_name(trial.number),
        "FAILED" if trial.error else "FINISHED",
        trial.start,
        trial.end,
        _params(trial.params),
        trial.metrics | _counts(trial.matrix),
        tags=tags,
    )


def _params(params: Params) -> dict[str, str]:
    text = {name: str(value) for name, value in params.items()}
    return text | {"select.n_features": str(text[MASK].count("1"))} if MASK in text else text


def _counts(matrix: list[list[float]]) -> dict[str, float]:
    if len(matrix) != 2:
        return {}
    (tn, fp), (fn, tp) = matrix
    return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}


def _fitted_tags(
    study: StudySummary, matrix: list[list[float]], classes: tuple[str, ...]
) -> dict[str, str]:
    return {
        "confusion_matrix": _matrix_json(matrix, classes),
        "fitted_class_counts": json.dumps(study.class_counts),
    }


def _matrix_json(matrix: list[list[float]], classes: tuple[str, ...]) -> str:
    cells = [[int(cell) if cell.is_integer() else cell for cell in row] for row in matrix]
    return json.dumps({"labels": classes, "matrix": cells}, ensure_ascii=False)
