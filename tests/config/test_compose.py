from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest
from hydra import compose, initialize
from hypothesis import given
from hypothesis import strategies as st

from nestling.config.compose import compose_jobs
from nestling.config.from_python import from_python
from nestling.config.loader import Loader
from nestling.config.overrides import split_pairs
from nestling.config.search_path import GROUPS, choices
from nestling.errors import NestlingError
from nestling.naming import flat_settings, job_names
from nestling.tasks import TASKS


def methods(*arguments, multirun=False):
    return [job.method for job in compose_jobs(split_pairs(list(arguments)), multirun)]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def test_a_sweep_is_the_product_and_the_space_follows_the_model():
    jobs = methods("model=svm,knn", "seed=range(2)", multirun=True)
    assert [(job.space.name, job.seed) for job in jobs] == [
        ("svm", 0),
        ("svm", 1),
        ("knn", 0),
        ("knn", 1),
    ]
    assert job_names(jobs) == [
        "svm tpe seed=0",
        "svm tpe seed=1",
        "knn tpe seed=0",
        "knn tpe seed=1",
    ]


@pytest.mark.parametrize(
    "group",
    ["dataset", "sampler", "impute", "scale", "prefilter", "resample", "reduce", "select"],
)
def test_every_bundled_choice_composes(group):
    assert len(methods(f"{group}=glob(*)", multirun=True)) == len(choices(group)) > 1


def test_every_bundled_model_composes_under_a_task():
    suited = {task: [] for task in TASKS}
    for task, model in product(TASKS, choices("model")):
        with suppress(NestlingError):
            suited[task].append(methods(f"task={task}", f"model={model}") and model)
    assert set().union(*suited.values()) == choices("model").keys()
    for models in suited.values():
        assert {"auto", "spline", "lightgbm", "random_forest"} <= set(models)


def test_every_choice_has_a_line_for_the_help():
    for file in (file for group in GROUPS for file in choices(group).values()):
        assert file.read_text(encoding="utf-8").startswith("# "), file


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("n_trails=5", "Unknown key 'n_trails'. Did you mean 'n_trials'?"),
        ("modle=svm", "Did you mean 'model'?"),
        ("cv.outr=3", "Did you mean 'cv.outer'?"),
        ("datset.path=a", "Did you mean 'dataset.path'?"),
        ("dataset.taget=a", "Did you mean 'dataset.target'?"),
        ("tracking.url=a", "Did you mean 'tracking.uri'?"),
        ("model=svmm", "Unknown model 'svmm'. Did you mean 'svm'?"),
        ("sampler=cspso", "Did you mean 'cs_pso'?"),
        ("model.gama=1", "Did you mean 'model.gamma'?"),
        ("metric=auc_roc", "Unknown metric 'auc_roc'"),
        ("space=knn", "Unknown parameter in space 'knn': model 'n_neighbors'"),
        ("space.model.C.hihg=5", "Did you mean 'space.model.C.high'?"),
        ("space.model.C.low=0", "a log range needs low above 0"),
        ("n_trials=0", "n_trials=0: must be greater than or equal to 1"),
        ("n_trials=many", "n_trials=many: must be a valid integer"),
        ("cv.inner_repeats=x", "must be 'auto' or a valid integer"),
        ("cv=5", "Set cv.outer, cv.repeats"),
        ("tracking=5", "Set tracking.enabled"),
        ("threshold.rule=fixed", "needs threshold.value"),
        ("compute=dask", "compute.address go together"),
        ("model=svm,knn", "Add -m"),
        ("model", "Expected key=value"),
        ("seed=[1", "Check its brackets"),
    ],
)
def test_a_mistake_gets_one_line(argument, message):
    with pytest.raises(NestlingError) as error:
        methods(argument)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("multirun", [False, True])
@pytest.mark.parametrize(
    "name", ["a b.csv", "données (1).csv", "a,b.csv", "[x]=y.csv", "it's ${a}.csv", "1e3", "a\\b"]
)
def test_the_path_of_a_file_needs_no_quotes(folder, name, multirun):
    write(name, "")
    (job,) = methods(f"dataset.path={name}", multirun=multirun)
    assert job.dataset.path == name


def test_column_names_need_no_quotes():
    (job,) = methods(
        "dataset.target=Na+, serum (mmol/L)", "dataset.drop=[age>=65,Größe]", multirun=True
    )
    assert (job.dataset.target, job.dataset.drop) == ("Na+, serum (mmol/L)", ("age>=65", "Größe"))


@given(st.text(st.sampled_from("a ,'\"\\${}[]=é"), min_size=1, max_size=8))
def test_text_from_python_arrives_unchanged(text):
    assert compose_jobs(from_python({"dataset": {"target": text}}))[0].method.dataset.target == text


def test_a_value_set_for_the_job_is_not_tuned_over():
    (job,) = methods("model.C=3")
    assert (job.model.params["C"], list(job.space.steps["model"])) == (3, ["gamma"])


def test_a_users_files_add_to_ours_and_win(folder):
    write("conf/model/bayes.yaml", "_target_: sklearn.naive_bayes.GaussianNB")
    write("search_spaces/svm.yaml", "model:\n  C: {low: 1e-2, high: 1e2, log: true}")
    write("conf/config.yaml", "another: project")
    bayes, svm = methods("model=bayes,svm", multirun=True)
    assert (bayes.space.name, bayes.space.steps) == ("none", {})
    assert svm.space.steps["model"]["C"].low == 0.01


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: [", "Cannot read the config"),
        ("C: 1", "needs a _target_"),
        ("_target_: sklearn.svm.SVX", "Cannot import"),
        ("_target_: sklearn.svm.SVR", "is not a classifier"),
        ("- a list", "model"),
    ],
)
def test_a_faulty_file_is_named_in_one_line(folder, text, message):
    write("conf/model/mine.yaml", text)
    with pytest.raises(NestlingError, match=message):
        methods("model=mine")


@pytest.mark.parametrize(
    "sweep",
    [
        "sweeps:\n- {model: 'svm,knn'}",
        "hydra:\n  mode: MULTIRUN\n  sweeper:\n    params: {model: 'svm,knn'}",
    ],
)
def test_an_experiment_is_a_sweep_that_the_command_line_overrides(folder, sweep):
    write("experiments/mine.yaml", f"defaults:\n- override /sampler: pso\nn_trials: 7\n{sweep}")
    jobs = compose_jobs({"experiment": "mine"})
    assert [(job.method.model.name, job.method.n_trials) for job in jobs] == [
        ("svm", 7),
        ("knn", 7),
    ]
    assert (jobs[0].method.sampler.name, jobs[0].execution.tracking.experiment) == ("pso", "mine")
    assert len(methods("experiment=mine", "model=logreg")) == 1


def test_an_address_is_taken_whole_and_never_kept_with_the_method():
    uri = "postgresql://me:p,ss(w=rd@127.0.0.1/db"
    (job,) = compose_jobs({"tracking.uri": uri}, multirun=True)
    assert job.execution.tracking.uri == uri
    assert "ss(w" not in repr(job)


def test_a_host_programs_hydra_is_left_alone():
    with initialize(version_base="1.3"):
        assert methods("model=knn")[0].model.name == "knn"
        assert compose(overrides=["+a=1"]) == {"a": 1}


@pytest.mark.parametrize(
    ("text", "is_shown"),
    [("age>3 and Patient_ID != 4711", False), ("who != 4711", False), ("age < 4711", True)],
)
def test_a_filter_on_patient_ids_stays_out_of_params(text, is_shown):
    (job,) = methods(f"dataset.filter={text}", "dataset.group=who")
    assert ("4711" in flat_settings(job)["dataset.filter"]) == is_shown


def test_settings_as_people_type_them():
    typed = ["dataset.path=x.csv", "dataset.target=y", "dataset.drop=age", "dataset.missing=-999"]
    (job,) = compose_jobs(split_pairs([*typed, "n_jobs=-1"]))
    spec = job.method.dataset
    assert (spec.builtin, spec.positive, spec.drop, spec.missing) == (None, None, ("age",), (-999,))
    assert job.execution.n_jobs is None
    (job,) = compose_jobs(from_python({"resample": None, "dataset": {"name": "mine"}}))
    assert (job.method.step("resample").name, job.method.dataset.name) == ("none", "mine")
    with pytest.raises(NestlingError, match=r"Did you mean 'dataset\.target'"):
        methods("target=died")


def test_jobs_that_share_their_files_equal_jobs_that_hydra_composes_alone():
    loader = Loader({})
    for arguments in (
        ["model=knn", "++seed=3", "++model.n_neighbors=4"],
        ["model=knn", "~space.model.n_neighbors"],
        ["++cv={outer: 3}", "model=knn", "++label='${seed}'"],
        ["model=own", "++model={_target_: sklearn.svm.SVC}", "space=none"],
        ["model=knn"],
    ):
        shared, alone = loader.load_job(arguments), loader.load(arguments)
        assert shared.hydra.runtime.choices == alone.hydra.runtime.choices
        assert all(shared[key] == alone[key] for key in alone if key != "hydra")
        assert shared.keys() == alone.keys()
