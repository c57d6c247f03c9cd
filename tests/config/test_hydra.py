"""Hydra as its users know it. No key is accepted and then ignored."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from nestling.config.compose import compose_jobs
from nestling.config.overrides import split_pairs
from nestling.errors import NestlingError


def jobs(*arguments):
    return compose_jobs(split_pairs(list(arguments)), multirun=True)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("argument", "in_a_file", "message"),
    [
        ("hydra.run.dir=x", "hydra: {run: {dir: x}}", "tracking.uri=FOLDER"),
        ("hydra/sweeper=optuna", "defaults: [{override /hydra/sweeper: optuna}]", "sampler="),
        ("hydra.bogus=1", "hydra: {bogus: 1}", "bogus"),
        ("hydra.job.chdir=true", "hydra: {job: {chdir: true}}", "tracking.uri=FOLDER"),
        ("hydra.sweep.dir=x", "hydra: {sweep: {dir: x}}", "only under a launcher"),
        ("hydra.verbose=true", "hydra: {verbose: true}", "--debug"),
        ("hydra.launcher.timeout_min=5", "hydra: {launcher: {timeout_min: 5}}", "timeout_min"),
        ("hydra/launcher=jobib", "defaults: [{override /hydra/launcher: jobib}]", "'joblib'"),
        ("hydra/job_logging=none", "defaults: [{override /hydra/job_logging: none}]", "--debug"),
    ],
)
def test_a_key_that_would_do_nothing_is_refused(folder, argument, in_a_file, message):
    write("experiments/mine.yaml", in_a_file)
    for typed in (argument, "experiment=mine"):
        with pytest.raises(NestlingError, match=message):
            jobs(typed)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reduce.n_components=3"], "since reduce=none"),
        (["select=wrapper", "select.k=3"], "since select=wrapper"),
        (["space.reduce.n_components.choices=[2]"], "since reduce=none"),
        (["cv.test_size=0.3"], "since the splits are 5 folds"),
        (["hydra/launcher=joblib", "hydra.launcher.n_job=2"], "n_job"),
        (["~model"], "has no 'none'"),
        (["~model.nothing"], "nothing"),
    ],
)
def test_our_own_keys_must_have_an_effect(arguments, message):
    with pytest.raises(NestlingError, match=message):
        jobs(*arguments)
    assert len(jobs("reduce=none,pca", "reduce.n_components=3")) == 2


def test_a_launcher_in_a_file_gets_its_settings(folder, make_table, monkeypatch, call):
    """`sbatch` here is a script that keeps what it was given, and fails."""
    write("bin/sbatch", '#!/bin/sh\ncp "$1" submitted; echo no queue >&2; exit 1')
    write("bin/srun", "#!/bin/sh")
    for name in ("sbatch", "srun"):
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)
    write(
        "experiments/mine.yaml",
        "defaults: [{override /hydra/launcher: submitit_slurm}]\n"
        "hydra: {launcher: {timeout_min: 600, partition: long}, sweep: {dir: logs}}",
    )
    assert "no queue" in call("experiment=mine", "hydra.launcher.mem_gb=3", code=2)
    for line in ("--time=600", "--partition=long", "--mem=3GB", "logs"):
        assert line in Path("submitted").read_text()
    assert not Path("mlruns").exists()


def test_a_config_dir_and_a_config_name_are_laid_over_ours(folder, call):
    write("elsewhere/model/svm.yaml", "_target_: sklearn.svm.NuSVC")
    write("elsewhere/space/svm.yaml", "model: {nu: {low: 0.1, high: 0.3}}")
    write(
        "elsewhere/study.yaml", "defaults: [{sampler: pso}, _self_]\nn_trials: 7\nseed: ${n_trials}"
    )
    options = ["--config-dir", "elsewhere", "--config-name=study", "-c", "job"]
    shown = yaml.safe_load(call(*options))
    assert (shown["model"], list(shown["space"]["model"])) == (
        {"_target_": "sklearn.svm.NuSVC"},
        ["nu"],
    )
    assert (shown["sampler"]["w"], shown["seed"], shown["cv"]["outer"]) == (0.3, "${n_trials}", 5)
    assert call(*options, "--resolve", "-p", "seed", "n_trials=9") == "9\n"
    assert "Did you mean 'study'" in call("-cd", "elsewhere", "-cn", "stud", code=2)


def test_the_printed_config_hides_a_login(call):
    shown = call("--cfg", "all", "tracking.uri=postgresql://me:hunter2@127.0.0.1/db")
    assert "hunter2" not in shown and {"hydra", "model"} <= yaml.safe_load(shown).keys()


def test_a_tilde_removes_a_key_or_a_group():
    (job,) = jobs("~model.class_weight", "~space.model.gamma", "~scale")
    assert "class_weight" not in job.method.model.params
    assert (list(job.method.space.ranges()), job.method.step("scale").target) == (["model.C"], None)
    assert jobs(*job.overrides) == [job]


def test_a_long_list_of_files_is_a_sweep():
    names = [f"cohort_of_the_year_{year}.csv" for year in range(2000, 2012)]
    assert [job.method.dataset.path for job in jobs(f"dataset.path={','.join(names)}")] == names


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("nestling comp", ["compare", "compute="]),
        ("nestling -m model=svm,l", ["svm,lightgbm", "svm,logreg", "svm,ls_svm"]),
        ("nestling sampler=pso sampler.c", ["sampler.c1=", "sampler.c2="]),
        ("nestling dataset.tar", ["dataset.target="]),
        ("nestling metric=b", ["brier", "balanced_accuracy"]),
    ],
)
def test_completion(call, monkeypatch, line, expected):
    monkeypatch.setenv("COMP_LINE", line)
    assert call("-sc", "query=bash", "nestling", "word", "previous").split() == expected


def test_bash_takes_the_completion_script():
    script = 'eval "$("$0" -m nestling -sc install=bash)"; complete -p nestling'
    done = subprocess.run(["bash", "-c", script, sys.executable], capture_output=True, text=True)
    assert "query=bash" in done.stdout


def test_a_missing_driver_or_certificate_gets_one_line(folder, call, port):
    assert "mysql+pymysql://" in call("compare", f"--uri=mysql://127.0.0.1:{port}/db", code=2)
    tls = call("compute=dask", f"compute.address=tls://127.0.0.1:{port}", code=2)
    assert "DASK_DISTRIBUTED__COMM__TLS__CA_FILE" in tls


@pytest.mark.parametrize("preset", ["experiment=mine", "--config-name=mine"])
def test_a_preset_fixes_a_value_and_its_table_is_not_the_example(folder, preset):
    for place in ("experiments", "conf"):
        write(f"{place}/mine.yaml", "model: {C: 0.5}\ndataset: {path: a.csv}")
    (job,) = jobs(preset)
    assert list(job.method.space.ranges()) == ["model.gamma"]
    assert (job.method.dataset.credit, job.method.dataset.positive) == (None, None)
