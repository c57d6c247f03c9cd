"""The layout of job, study and trial runs, as plain records that either writer can take."""

import hashlib
import json
import math
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from nestling.naming import flat_settings, plain_name
from nestling.results import FORMAT, SCORE, JobResult, StudySummary, Trial, with_ends
from nestling.settings import MASK, Method, Params
from nestling.tracking.views import View, job_list

KIND, KEY, JOB, PARENT = "nestling.kind", "nestling.key", "nestling.job", "mlflow.parentRunId"
DATASET, DATA_HASH, SPLITS_HASH = "nestling.dataset", "nestling.data_hash", "nestling.splits_hash"
TASK, JOURNAL = "nestling.task", "nestling.journal"
OPTIMISTIC, FORMAT_TAG, ERROR = "nestling.optimistic", "nestling.format", "nestling.error"
SCORES_KEY = "nestling.scores_key"
STOPPED, N_SCORES = "nestling.stopped", "nestling.n_scores"
STUDY, NAMESAKES = "nestling.study", "nestling.namesakes"
NOTE, USER = "mlflow.note.content", "mlflow.user"
MAX_NAME, MAX_PARAM, MAX_TAG = 250, 6000, 8000
MOST_COLUMNS = 12
VIEW_TAG = job_list("roc_auc", "classification")
_WITHIN = " · "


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
        self.name = self.name[:MAX_NAME]
        self.params = {key: value[:MAX_PARAM] for key, value in self.params.items()}
        self.tags = {key: value[:MAX_TAG] for key, value in self.tags.items()}


def ending(run_id: str, status: str, **contents: dict) -> Run:
    return Run(id=run_id, status=status, end=time.time(), **contents)  # type: ignore[arg-type]


def new_job(name: str, key: str, method: Method, tags: dict[str, str], start: float) -> Run:
    # A hash, so that a filter can find a job's namesakes without quoting a user's text.
    namesakes = hashlib.sha256(repr((tags[DATASET], plain_name(method))).encode()).hexdigest()[:8]
    tags = tags | {KIND: "job", KEY: key, FORMAT_TAG: str(FORMAT), NAMESAKES: namesakes}
    params = flat_settings(method) | {"dataset": tags[DATASET]}
    return Run(name, start=start, params=params, tags=tags)


def traits(params: dict[str, str], tags: dict[str, str]) -> dict[str, str]:
    """What can set a job apart from another: its settings, and its table's contents."""
    settings = {key: value for key, value in params.items() if not key.startswith("best.")}
    return settings | {"data": tags.get(DATA_HASH, "")[:7]}


def estimates(result: JobResult) -> dict[str, float]:
    """The metrics that a job shares with its logged model."""
    # The tuned one is first, for the Compare page.
    metrics: dict[str, float] = {result.method.metric: result.estimate.value}
    metrics |= with_ends(result.estimates)
    for key, each in zip(_as_keys(list(result.per_class)), result.per_class.values(), strict=True):
        metrics |= with_ends(each, f"class_{key}/")
    return metrics


def _as_keys(names: list[str]) -> list[str]:
    """MLflow refuses many characters in a key, so names such as >50K go by their positions."""
    plain = [name.strip("()") for name in names]
    is_plain = all(
        re.fullmatch(r"[A-Za-z0-9_ -]+(\.\d[A-Za-z0-9_ -]*){0,2}", name) for name in plain
    )
    is_usable = is_plain and len(set(plain)) == len(plain) and max(map(len, plain), default=0) <= 50
    return plain if is_usable else list(map(str, range(len(names))))


def _analyses(result: JobResult) -> dict[str, float]:
    """Sites, periods, subgroups, existing scores, and how far risks move."""
    metrics: dict[str, float] = {}
    tuned = result.method.metric
    columns = _as_keys([each.column for each in result.breakdowns])
    for column, each in zip(columns, result.breakdowns, strict=True):
        start = f"subgroup_{column}" if each.kind == "subgroup" else each.kind
        for key, level in zip(_as_keys([v.name for v in each.levels]), each.levels, strict=True):
            metrics |= with_ends(level.estimates, f"{start}/{key}/")
        for name, pooled in each.pooled.items():
            metrics |= with_ends({name: pooled.mean}, "sites_pooled/")
            metrics |= with_ends({name: pooled.new_site}, "new_site/") if pooled.new_site else {}
    for key, (name, lead) in zip(_as_keys(list(result.leads)), result.leads.items(), strict=True):
        alone = result.yardstick_estimates[SCORE + name][tuned]
        metrics |= with_ends({tuned: alone, "lead": lead}, f"score_{key}/")
    return metrics | {f"steadiness/{name}": value for name, value in result.steadiness or ()}


def finished_job(run_id: str, result: JobResult) -> Run:
    metrics = {_tuned(result.method.metric): result.estimate.value} | _counts(result.matrix)
    metrics |= _analyses(result)
    if result.permutations:
        metrics["permutation_p"] = result.permutations.p_value
    for member in result.members:
        metrics[f"member.{member.name}.weight"] = member.weight
        metrics[f"member.{member.name}.{member.metric}"] = member.estimate.value
    if result.selection:
        metrics["selection_stability"] = result.selection.stability
        if result.selection.cost is not None:
            metrics["selection_cost"] = result.selection.cost
    tags = _fitted_tags(result.final, result.matrix, result.data.classes)
    tags |= {N_SCORES: str(len(result.data.scores))} if result.data.scores else {}
    tags |= {f"nestling.version.{name}": value for name, value in result.versions.items()}
    for check in result.checks:
        key = f"nestling.check.{re.sub(r'[^A-Za-z0-9]+', '_', check.name)}"
        tags[key] = f"{tags.get(key, '')} {check.message}".strip()
    params = {f"best.{name}": value for name, value in logged_params(result.final.params).items()}
    return ending(run_id, "FINISHED", params=params, metrics=metrics, tags=tags)


class Layout:
    """The runs below one job. Each is named for itself first, and then for where it lies."""

    def __init__(
        self, job_id: str, job: str, method: Method, classes: tuple[str, ...], is_loss: bool
    ) -> None:
        self._job_id, self._job, self._method, self._classes = job_id, job, method, classes
        self._log_scaled = [name for name, each in method.space.ranges().items() if each.log]
        self._is_loss = is_loss

    def new_study(self, name: str, start: float, description: str) -> Run:
        tags = self._tags("study", name, self._job_id) | {NOTE: description}
        return Run(name + _WITHIN + self._job, start=start, tags=tags)

    def finished_study(self, run_id: str, study: StudySummary, trials: list[Trial]) -> Run:
        metric = self._method.metric
        best_so_far: list[tuple[int, float]] = []
        generations = defaultdict(list)
        better = min if self._is_loss else max
        for trial in trials:
            if trial.value is not None:
                best = better(trial.value, best_so_far[-1][1]) if best_so_far else trial.value
                best_so_far.append((trial.number, best))
                generations[trial.generation].append(trial.value)
        series = {"best_so_far": best_so_far}
        if means := [(g, fmean(values)) for g, values in generations.items() if g is not None]:
            series["population_mean"] = means
        metrics = {f"inner_{metric}": study.inner[metric]}
        metrics |= {f"member.{name}.weight": each for name, each in study.member_weights.items()}
        if study.outer:
            metrics = self._scores(study.outer, study.outer[metric], study.matrix) | metrics
        return ending(
            run_id,
            "FINISHED",
            params=self._params(study.params),
            metrics=metrics,
            series=series,
            tags=_fitted_tags(study, study.matrix, self._classes),
        )

    def trial(self, trial: Trial, study: str, study_id: str) -> Run:
        tags = self._tags("trial", study, study_id)
        if trial.error:
            tags[ERROR] = trial.error
        elif trial.matrix:
            tags["confusion_matrix"] = _matrix_json(trial.matrix, self._classes)
        if trial.stopped:
            tags[STOPPED] = trial.stopped
        if trial.class_counts:
            tags["fitted_class_counts"] = json.dumps(trial.class_counts)
        return Run(
            _WITHIN.join([f"trial {trial.number}", study, self._job]),
            "FAILED" if trial.error else "FINISHED",
            trial.start,
            trial.end,
            self._params(trial.params),
            {} if trial.error else self._scores(trial.metrics, trial.value, trial.matrix),
            tags=tags,
        )

    def views(self, studies: list[str], tuned: list[str]) -> tuple[View, dict[str, View]]:
        """The list of the job's studies, and that of each study's trials, best first."""
        method, metric = self._method, self._method.metric
        params = tuple(tuned[:MOST_COLUMNS])
        if method.select.method == "wrapper":
            params += ("select.n_features",)
        scores = (
            (_tuned(metric), metric)
            if method.select.penalty or method.pruner == "race"
            else (metric,)
        )
        job, order = (JOB, self._job_id), f"metrics.`{scores[0]}`"
        listed = View(
            (metric, f"inner_{metric}"), params, (job, (KIND, "study")), is_ascending=True
        )
        return listed, {
            name: View(scores, params, ((STUDY, name), job, (KIND, "trial")), order, self._is_loss)
            for name in studies
        }

    def _tags(self, kind: str, study: str, parent: str) -> dict[str, str]:
        return {KIND: kind, STUDY: study, JOB: self._job_id, PARENT: parent}

    def _scores(
        self, metrics: dict[str, float], value: float | None, matrix: list[list[float]]
    ) -> dict[str, float]:
        """MLflow's Compare page opens on the metric that was logged first."""
        metric = self._method.metric
        # A stopped trial has no tuned value, so a lucky first fold cannot put it on top of a list.
        tuned = {} if value is None else {_tuned(metric): value}
        return {metric: metrics[metric]} | tuned | metrics | _counts(matrix)

    def _params(self, params: Params) -> dict[str, str]:
        """With `log10.` copies: MLflow's plots have no log axes, and open on the first names."""
        logarithms = {
            f"log10.{name}": f"{math.log10(params[name]):.4f}"
            for name in self._log_scaled
            if isinstance(params.get(name), int | float) and params[name] > 0
        }
        return logged_params(params) | logarithms


def own_name(name: str) -> str:
    """A run's name, without where it lies."""
    return name.partition(_WITHIN)[0]


def logged_params(params: Params) -> dict[str, str]:
    """Numbers have no exponent: a narrow column would cut 8.4095216e-05 to 8.4095."""
    text = {
        name: np.format_float_positional(value, trim="0")
        if isinstance(value, float)
        else str(value)
        for name, value in params.items()
    }
    return text | {"select.n_features": str(text[MASK].count("1"))} if MASK in text else text


def _tuned(metric: str) -> str:
    """Scatter and contour plots open on the metric whose name sorts first, as a capital does."""
    return f"Tuned {metric}"


def _counts(matrix: list[list[float]]) -> dict[str, float]:
    if len(matrix) != 2:
        return {}
    (tn, fp), (fn, tp) = matrix
    return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}


def _fitted_tags(
    study: StudySummary, matrix: list[list[float]], classes: tuple[str, ...]
) -> dict[str, str]:
    tags = {"confusion_matrix": _matrix_json(matrix, classes)} if matrix else {}
    counts = {"fitted_class_counts": json.dumps(study.class_counts)} if study.class_counts else {}
    return tags | counts


def _matrix_json(matrix: list[list[float]], classes: tuple[str, ...]) -> str:
    cells = [[int(cell) if cell.is_integer() else round(cell, 2) for cell in row] for row in matrix]
    axes = {"rows": "true class", "columns": "predicted class"}
    return json.dumps(axes | {"labels": classes, "matrix": cells}, ensure_ascii=False)
