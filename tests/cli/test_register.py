import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import mlflow.pyfunc
import pytest
from mlflow import MlflowClient

import nestling
from nestling.cli.main import run
from nestling.errors import NestlingError
from nestling.stats.comparison import compare


@pytest.fixture(scope="module")
def sweep(tmp_path_factory, make_table, evaluate):
    """Two honest jobs, best first, then one that leaks."""
    uri = f"sqlite:///{tmp_path_factory.mktemp('store')}/mlflow.db"
    table, tracked = make_table(), {"tracking.enabled": True, "tracking.uri": uri, "n_trials": 2}
    honest = [evaluate(table, model=model, **tracked) for model in ("logreg", "knn")]
    tracked |= {"protocol": "tune_on_folds", "tracking.experiment": "leaky", "n_trials": 12}
    leaky = evaluate(table, model="logreg", **tracked)
    return uri, *sorted(honest, key=lambda job: -job.estimate.value), leaky


@pytest.fixture
def register(sweep):
    def champion(*arguments):
        assert run(["register", "risk", "--uri", sweep[0], *arguments]) == 0
        return MlflowClient(sweep[0], sweep[0]).get_model_version_by_alias("risk", "champion")

    return champion


@pytest.mark.parametrize("named", [False, True])
def test_the_leader_is_registered_with_its_corrected_estimate(sweep, register, capsys, named):
    _, best, other, _ = sweep
    version = register(*["--run", best.run_id[:7]] * named)
    corrected = compare([best, other]).corrected
    assert version.run_id == best.run_id and corrected.value < best.estimate.value
    stored = [float(version.tags[f"corrected_roc_auc{end}"]) for end in ("", "_low", "_high")]
    assert stored == pytest.approx(corrected)
    assert float(version.tags["roc_auc"]) == best.estimate.value
    text = capsys.readouterr().out
    for fact in (
        "best of 2 jobs",
        "3 folds x 1 repeat, seed 0",
        str(corrected),
        *best.final.params,
    ):
        assert fact in text and fact in version.description


def test_the_metric_decides_the_pick(sweep, register):
    version = register("--metric", "log_loss")
    assert version.run_id == min(sweep[1:3], key=lambda job: job.estimates["log_loss"]).run_id
    assert float(version.tags["corrected_log_loss"]) >= float(version.tags["log_loss"])


def test_a_named_runner_up_claims_no_correction(sweep, register):
    version = register("--run", sweep[2].run_id)
    assert version.run_id == sweep[2].run_id and "corrected_roc_auc" not in version.tags
    assert "not the leader" in version.description


def test_an_optimistic_job_must_be_named_and_is_marked(sweep, register):
    with pytest.raises(NestlingError, match="optimistic"):
        register("--experiment", "leaky")
    version = register("--run", sweep[3].run_id)
    assert version.tags["nestling.optimistic"] == "tuned on its test rows"
    assert "OPTIMISTIC" in version.description and "corrected_roc_auc" not in version.tags


@pytest.mark.parametrize("arguments", [("--run", "zz"), ("--alias", "latest"), ("--metric", "r2")])
def test_bad_arguments_are_refused(register, arguments):
    with pytest.raises(NestlingError):
        register(*arguments)


def test_the_outcome_is_never_guessed_and_a_tie_goes_to_the_newest(folder, make_table, call):
    table = make_table()
    table.assign(readmitted=table.index % 2).to_csv("cohort.csv", index=False)
    job = ["dataset.path=cohort.csv", "model=logreg", "space=none", "cv.repeats=1", "n_jobs=1"]
    job += ["cv.outer=2", "cv.inner=2", "cv.inner_repeats=1"]
    illness = ["dataset.target=outcome", "dataset.drop=readmitted", "threshold.rule=sensitivity"]
    call(*job, *illness, "-m", "threshold.value=0.8,0.95")
    call(*job, "dataset.target=readmitted", "dataset.drop=outcome")
    assert "--target with one of: outcome:ill, readmitted:1" in call("register", "m", code=2)
    printed = call("register", "m", "--target", "outcome")
    assert "target 'outcome', event 'ill'" in printed
    assert "Decision rule: sensitivity 0.95." in printed
    assert "Its latest is 1" in call("predict", "m/9", "cohort.csv", code=2)

    table.to_csv("new.csv", index=False)
    assert "writes CSV" in call("predict", "m", "new.csv", "-o", "out.xlsx", code=2)
    assert "overwrite" in call("predict", "m", "new.csv", "-o", "cohort.csv", code=2)
    assert "overwrite" in call("compare", "--csv", "cohort.csv", code=2)
    table.sample(50, random_state=0).to_csv("part.csv", index=False)
    assert "50 of the cohort's rows are in the training" in call(
        "validate", "m", "dataset.path=part.csv"
    )


JOB = ["dataset.path=cohort.csv", "dataset.target=outcome", "model=logreg", "space=none"]
JOB += ["cv.outer=2", "cv.repeats=1", "cv.inner=2", "cv.inner_repeats=1", "n_jobs=1"]


@pytest.fixture
def client(folder, make_table):
    make_table().to_csv("cohort.csv", index=False)
    return lambda: MlflowClient(*[f"sqlite:///{folder}/mlruns/mlflow.db"] * 2)


def offered(printed):
    """The commands in a message, without their first word."""
    lines = [line.strip() for line in printed.splitlines()]
    return [shlex.split(line)[1:] for line in lines if line.startswith("nestling ")]


def test_on_a_tie_every_command_names_the_same_job(client, call):
    sweep = call(*JOB, "threshold.rule=sensitivity", "-m", "threshold.value=0.9,0.7,0.8")
    call("report")
    tables = [sweep.split("held-out")[1], call("compare"), Path("report.html").read_text()]
    assert [text.split("threshold.value=")[1][:3] for text in tables] == ["0.8"] * 3
    printed = call("register", "m")
    threshold = float(client().get_model_version("m", "1").tags["threshold"])
    assert "rule: sensitivity 0.8." in printed and f"probability of {threshold:.4g}" in printed


@pytest.mark.parametrize("side", ["dataset.drop=x0", "dataset.group=ward", "protocol=holdout"])
def test_jobs_that_cannot_be_ranked_together_are_offered(client, call, side):
    call(*JOB, "tracking.uri=a store")
    call(*JOB, side, "cv.outer=3", "tracking.uri=a store")
    commands = offered(call("register", "m", "--alias", "live", "--uri", "a store", code=2))
    printed = [call(*command) for command in commands]
    assert len(printed) == 2 and all("as @live" in each for each in printed)
    assert all("Not compared, for having other data or splits: 1 job" in each for each in printed)


def test_of_jobs_that_differ_in_their_seed_the_latest_is_taken(client, call):
    call(*JOB, "-m", "seed=3,1,2")
    assert "seed 2." in call("register", "m")


def test_a_side_job_with_a_new_seed_does_not_displace_a_sweep(client, call):
    call(*JOB, "-m", "model=logreg,svm")
    call(*JOB, "model=knn", "seed=1")
    assert len(offered(call("register", "m", code=2))) == 2
    call(*JOB, "seed=1", "-m", "model=logreg,svm")
    assert "best of 3 jobs" in call("register", "m")


def test_two_seeds_of_one_job_are_never_both_offered(client, call):
    call(*JOB, "-m", "model=logreg,svm")
    leader = call("register", "m").partition("Job: ")[2].split()[0]
    call(*JOB, f"model={leader}", "seed=1")
    assert "seed 1." in call("register", "m")


def test_a_permutation_test_is_no_further_rival(client, call):
    call(*JOB, "permutations=3")
    call(*JOB)
    assert "The only honest job" in call("register", "m")
    run_id = client().get_model_version("m", "1").run_id
    assert client().get_run(run_id).data.params["permutations"] == "3"


def test_an_earlier_permutation_test_does_not_cost_a_job_its_tie(client, call):
    rule = [*JOB, "threshold.rule=sensitivity"]
    call(*rule, "threshold.value=0.9", "permutations=3")
    call(*rule, "-m", "threshold.value=0.8,0.9")
    assert "rule: sensitivity 0.9." in call("register", "m")


def test_a_renamed_experiment_keeps_the_jobs_that_it_found_elsewhere(client, call):
    call(*JOB)
    call(*JOB, "tracking.experiment=paper", "-m", "model=logreg,knn")
    client().rename_experiment(client().get_experiment_by_name("paper").experiment_id, "final")
    assert "best of 2 jobs" in call("register", "m", "--experiment", "final")


def test_an_alias_changes_its_event_only_by_name(client, call, make_table):
    call(*JOB)
    call("register", "m")
    (other,) = set(make_table().outcome) - {"ill"}
    call(*JOB, f"dataset.positive={other}")
    refusal = call("register", "m", f"--target=outcome:{other}", code=2)
    assert "The alias predicts target 'outcome', event 'ill'" in refusal
    assert "version 2" in call(*offered(refusal)[0])


def test_an_alias_keeps_its_rule_when_its_run_is_gone(client, call):
    call(*JOB, "threshold.rule=sensitivity", "threshold.value=0.9")
    call("register", "m")
    with closing(sqlite3.connect("mlruns/mlflow.db")) as database, database:
        database.execute("DELETE FROM runs")
    call(*JOB)
    assert "has the decision rule sensitivity 0.9" in call("register", "m", code=2)


def test_a_model_of_three_classes_states_the_rule_that_it_uses(client, call, make_table):
    table = make_table()
    table.assign(outcome=table.index % 3).to_csv("cohort.csv", index=False)
    call(*JOB)
    assert "largest probability relative to its prevalence" in call("register", "m")
    assert "decision_rule" not in client().get_model_version("m", "1").tags


def test_an_alias_changes_its_decision_rule_only_by_name(client, call):
    call(*JOB, "threshold.rule=sensitivity", "threshold.value=0.9")
    call("register", "m")
    call(*JOB, "threshold.rule=sensitivity", "threshold.value=0.8")
    keep, change = offered(call("register", "m", code=2))
    assert str(client().get_model_version_by_alias("m", "champion").version) == "1"
    assert "rule: sensitivity 0.9." in call(*keep)
    assert "Until now, @champion had the rule sensitivity 0.9" in call(*change)
    assert "version 4" in call("register", "m")


def test_a_sweeps_next_steps_run_as_printed(client, call):
    printed = call(*JOB, "dataset.name=a/b: 1", "-m", "dataset.drop=x2,x3", "tracking.uri=it's")
    commands = [each for each in offered(printed) if each[0] != "ui"]
    assert len(commands) == 4 and all(call(*command) for command in commands)


def test_an_alias_never_moves_to_a_model_that_cannot_predict(client, call, monkeypatch):
    call(*JOB)
    call("register", "m")
    monkeypatch.setattr(mlflow.pyfunc.PyFuncModel, "predict", lambda *_: 1 / 0)
    assert "Nothing was registered" in call("register", "m", code=2)
    assert len(client().search_model_versions()) == 1


def test_an_optimistic_model_says_so_wherever_it_is_used(client, call, make_table):
    call(*JOB, "protocol=tune_on_folds")
    (job,) = client().search_runs(["1"])
    call("register", "m", "--run", job.info.run_id)
    assert client().get_model_version("m", "1").description.startswith("OPTIMISTIC")
    make_table(seed=1).to_csv("new.csv", index=False)
    assert "OPTIMISTIC model" in call("predict", "m", "new.csv")
    assert "OPTIMISTIC model" in call("validate", "m", "dataset.path=new.csv")


def test_a_version_made_with_the_uis_button_predicts(client, call, folder, monkeypatch):
    call(*JOB)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/mlruns/mlflow.db")
    (logged,) = client().search_logged_models(["1"])
    client().create_registered_model("m")
    client().create_model_version("m", f"models:/{logged.model_id}", model_id=logged.model_id)
    assert "90 predicted" in call("predict", "m/1", "cohort.csv")


def test_predict_says_what_a_model_lacks(client, call):
    def message(reference):
        return call("predict", reference, "cohort.csv", "-o", "out.csv", code=2)

    call(*JOB)
    call(*offered(message("m"))[0])
    client().delete_registered_model_alias("m", "champion")
    assert "m has no alias. Name a version, as in m/1" in message("m")
    client().create_registered_model("empty")
    assert "empty has no version" in message("empty") and "no version" in message("empty/1")
    theirs = client().create_run("0").info
    client().create_model_version("empty", theirs.artifact_uri, theirs.run_id)
    client().create_model_version("empty", theirs.artifact_uri)
    assert all("Nestling did not make" in message(f"empty/{number}") for number in (1, 2))


def test_an_alias_does_not_silently_go_from_three_classes_to_two(folder, make_table):
    table = make_table(classes=("mild", "mid", "bad"))
    small = {"model": "logreg", "n_trials": 2, "n_jobs": 1, "cv": {"repeats": 1}}
    three, two = (
        nestling.evaluate(table, "outcome", dataset=each, **small)
        for each in ({}, {"positive": "bad"})
    )
    nestling.register([three], "grade")
    with pytest.raises(NestlingError, match="The alias predicts"):
        nestling.register([two], "grade")
    assert len(nestling.register([three], "grade").classes_) == 3
