import resource
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest

from nestling.results import Trial
from nestling.sweep import job
from nestling.sweep.journal import Journal

SLOW = ["model=awkward", "model.pause=0.02", "space=logreg", "n_trials=20"]


def fits():
    return Path("fits").stat().st_size


def is_gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_a_failing_job_is_named_and_the_others_finish(cohort, call, stored_runs):
    printed = call(
        *cohort,
        "model=awkward",
        "model.fault=raise,null,die",
        "-m",
        "n_trials=2",
        "n_jobs=1",
        code=1,
    )
    assert "FAILED cohort awkward tpe model.fault=raise: All 2 trials failed" in printed
    assert "FAILED cohort awkward tpe model.fault=die: A worker died 3 times" in printed
    runs = stored_runs()
    assert sorted(run.info.status for run in runs["job"]) == ["FAILED", "FAILED", "FINISHED"]
    assert "RUNNING" not in {run.info.status for run in runs["study"] + runs["trial"]}


def test_a_trial_that_hangs_in_native_code_is_recorded(cohort, call, stored_runs):
    call(*cohort, "model=awkward", "model.fault=hang", "sampler=grid", "trial_timeout=2")
    trials = stored_runs()["trial"]
    ends = sorted((run.data.params["model.C"], run.info.status) for run in trials)
    assert ends == [("1", "FINISHED")] * 3 + [("2", "FAILED")] * 3 + [("3", "FINISHED")] * 3
    assert "Passed the time limit of 2 s." in {
        run.data.tags.get("nestling.error") for run in trials
    }


def test_a_killed_workers_study_is_retried(cohort, call, contents):
    arguments = [*cohort, "model=awkward", "model.fault=die once", "sampler=grid"]
    call(*arguments)
    assert Path("died").exists()
    call(*arguments, "tracking.uri=calm")
    assert contents() == contents("calm")


def test_a_job_whose_workers_keep_dying_keeps_its_finished_trials(cohort, call, contents):
    arguments = [*cohort, "model=awkward", "model.fault=die late", "sampler=grid", "n_jobs=1"]
    Path("short of memory").touch()
    assert "A worker died 3 times" in call(*arguments, code=1)
    Path("short of memory").unlink()
    before = fits()
    call(*arguments)
    resumed = fits() - before
    call(*arguments, "tracking.uri=calm")
    assert resumed < fits() - before - resumed
    assert [run for run in contents() if run[1].endswith("cohort")][-1] in contents("calm")


def test_a_log_range_for_the_neighbours_of_a_lone_event(cohort, call, make_table, stored_runs):
    make_table(events=0.045).to_csv("cohort.csv", index=False)
    span = [f"space.resample.k_neighbors.{each}" for each in ("low=1", "high=5", "log=true")]
    call(*cohort, "model=logreg", "resample=smote", "n_trials=3", *span)
    assert "0" in {run.data.params["resample.k_neighbors"] for run in stored_runs()["trial"]}
    assert "on 1 job" in call("report")


def test_an_error_in_summing_up_ends_only_its_job(cohort, call, monkeypatch):
    real = job.summarise
    monkeypatch.setattr(job, "summarise", lambda m, *rest: real(m, *rest) if m.seed else 1 / 0)
    arguments = [*cohort, "model=logreg", "n_trials=2", "-m", "seed=0,1"]
    printed = call(*arguments, code=1)
    assert "seed=0: Its result could not be summed up: ZeroDivisionError" in printed
    assert "seed=1: roc_auc" in printed
    monkeypatch.setattr(job, "summarise", real)
    assert call(*arguments).count("already in the store") == 1


@pytest.mark.parametrize(
    "junk", [b"\0\0\0\n", b"\xff\xfe\n", b'["final", {"number": 2}]\n', b"7\n"]
)
def test_a_corrupt_journal_costs_only_its_tail(tmp_path, junk):
    trials = [Trial(number, {"model.C": 0.1}, 1.0, 2.0, 0.5) for number in range(3)]
    journal = Journal(tmp_path, "job")
    assert journal.claim()
    journal.add("final", trials[:2])
    with (tmp_path / "job.jsonl").open("ab") as file:
        file.write(junk)
    journal.add("final", trials[2:])
    assert journal.read() == ({"final": trials[:2]}, {})
    journal.add("final", trials[2:])
    assert journal.read() == ({"final": trials}, {})


def test_kills_at_seeded_moments_lose_nothing(cohort, start, call, contents, wait_for):
    arguments = [*cohort, *SLOW, "-m", "sampler=tpe,cs_pso,ga,grid"]
    call(*arguments, "tracking.uri=calm")
    whole = fits()
    # The first kill lands while the store is being created.
    moments = [lambda: list(Path("mlruns").glob(".mlflow.db.lock"))]
    for share in np.sort(np.random.default_rng(0).uniform(0.3, 0.9, 2)):
        moments.append(lambda share=share: fits() > whole * (1 + share))
    for moment in moments:
        sweep = start("nestling", *arguments)
        wait_for(moment)
        workers = sweep.children(recursive=True)
        sweep.kill()
        wait_for(lambda workers=workers: all(map(is_gone, workers)))
    call(*arguments)
    assert contents() == contents("calm")
    assert fits() < 2.5 * whole
    assert not list(Path("mlruns").rglob("*.jsonl"))

    before = fits()
    assert call(*arguments).count("already in the store") == 4
    assert fits() == before


def test_ctrl_c_leaves_no_process_and_says_how_to_resume(
    cohort, start, call, stored_runs, wait_for
):
    arguments = [*cohort, *SLOW, "n_trials=100", "n_jobs=1"]
    sweep = start("nestling", *arguments)
    wait_for(lambda: Path("mlruns/mlflow.db").exists() and stored_runs()["trial"])
    workers = sweep.children(recursive=True)
    sweep.send_signal(signal.SIGINT)
    assert "Run the same command again to resume" in sweep.communicate()[0]
    assert sweep.returncode == 130
    assert workers
    # Python's resource trackers are among them, and end on seeing that the command has.
    wait_for(lambda: all(map(is_gone, workers)))
    (job,), studies, _ = stored_runs().values()
    assert job.info.status == "KILLED"
    assert "RUNNING" not in {run.info.status for run in studies}
    call(*arguments, "n_jobs=2")
    (resumed,), _, trials = stored_runs().values()
    assert (resumed.info.run_id, resumed.info.status, len(trials)) == (
        job.info.run_id,
        "FINISHED",
        300,
    )


def test_a_full_disk_stops_clearly_and_keeps_the_results(cohort, call, command, contents):
    arguments = [*cohort, "sampler=random", "n_trials=200"]
    call(*arguments, "tracking.uri=calm")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    printed = command(*arguments, code=2, preexec_fn=limit)
    assert "Finished trials are kept" in printed.splitlines()[-1]
    assert "Traceback" not in printed
    assert next(Path("mlruns").rglob("*.jsonl")).stat().st_size > 0
    call(*arguments)
    assert contents() == contents("calm")


def test_eight_commands_on_one_new_store_write_each_job_once(
    cohort, start, stored_runs, tmp_path, monkeypatch
):
    monkeypatch.setenv("NESTLING_CACHE", str(tmp_path / "no template yet"))
    sweeps = [
        start("nestling", *cohort, "n_trials=5", "n_jobs=1", f"seed={n // 2}") for n in range(8)
    ]
    printed = "".join(sweep.communicate()[0] for sweep in sweeps)
    assert [sweep.returncode for sweep in sweeps] == [0] * 8, printed
    assert [len(each) for each in stored_runs().values()] == [4, 12, 60]
    assert printed.count("already in the store") == 4


@pytest.mark.parametrize("cut", [1, 30])
def test_half_a_line_in_a_journal_is_dropped(tmp_path, cut):
    trials = [Trial(number, {"model.C": 0.1}, 1.0, 2.0, 0.5) for number in range(3)]
    journal = Journal(tmp_path, "job")
    assert journal.claim()
    assert not Journal(tmp_path, "job").claim()
    journal.add("final", trials)
    file = tmp_path / "job.jsonl"
    file.write_bytes(file.read_bytes()[:-cut])
    assert journal.read() == ({"final": trials[:2]}, {})
    journal.add("final", trials[2:])
    journal.add(4, [0.5])
    assert journal.read() == ({"final": trials}, {4: 0.5})
