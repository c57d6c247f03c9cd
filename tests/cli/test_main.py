import json
import re
import signal
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pandas as pd
import pytest

TABLE = ["dataset=file", "dataset.path=cohorte, été (1).csv", "dataset.target=outcome"]
SMALL = ["n_trials=4", "cv.outer=3", "cv.repeats=1", "cv.inner_repeats=1"]
WITHOUT_NESTLING = """
import sys
sys.modules.update(dict.fromkeys(["nestling", "imblearn", "optuna", "hydra", "numba"]))
import mlflow.pyfunc, pandas
table = pandas.read_csv("new.csv", keep_default_na=False)
mlflow.pyfunc.load_model("models:/mine@champion").predict(table).to_csv("theirs.csv")
"""


def test_from_a_file_to_a_served_model(
    folder, make_table, command, call, start, wait_for, port, monkeypatch
):
    make_table().replace({"north": "None", "south": "0389"}).to_csv(
        "cohorte, été (1).csv", index=False
    )
    printed = command(
        *TABLE, "model=svm,logreg", "-m", *SMALL, "resample=smote", "select=kbest", "select.k=5"
    )
    assert re.search(r"^svm tpe smote kbest +0\.\d+ \(0\.\d+ to [01]\.\d+\)", printed, re.M)
    assert "the event is 'ill'" in printed
    assert not re.search("INFO|WARN|Warning|\x1b", printed)
    assert sorted(path.name for path in folder.iterdir()) == ["cohorte, été (1).csv", "mlruns"]
    call("register", "mine")

    new = make_table(12, seed=5).iloc[:, ::-1].assign(patient_id=[f"{n:03}" for n in range(12)])
    new["ward"] = new["ward"].replace("south", "0389")
    new.loc[0, "ward"], new.loc[1, "ward"], new["x3"] = "unseen", None, 1
    new.loc[2, "ward"], new.loc[3, "x2"] = "None", 999
    new.to_csv("new.csv", index=False)
    call("predict", "mine@champion", "new.csv", "-o", "out.csv")
    ours = pd.read_csv("out.csv", dtype={"patient_id": str})
    assert list(ours) == ["patient_id", "predicted", "probability_well", "probability_ill", "note"]
    assert list(ours["predicted"].isna()) == [row == 3 for row in range(12)]
    assert list(ours["patient_id"]) == list(new["patient_id"])
    assert "overwrite" in call("predict", "mine", "new.csv", "-o", "./new.csv", code=2)
    new.drop(columns="x0").to_csv("short.csv", index=False)
    assert "x0" in call("predict", "mine", "short.csv", code=2)
    assert "Did you mean 'mine'?" in call("predict", "mien", "new.csv", code=2)

    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///mlruns/mlflow.db")
    subprocess.run([sys.executable, "-c", WITHOUT_NESTLING], check=True)
    expected = pytest.approx(list(ours["probability_ill"]), nan_ok=True)
    assert list(pd.read_csv("theirs.csv")["probability_ill"]) == expected

    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    options = ["-m", "models:/mine@champion", "--env-manager=local", f"--port={port}"]
    start("mlflow", "models", "serve", *options, stdout=subprocess.DEVNULL)
    wait_for(lambda: urlopen(f"http://127.0.0.1:{port}/ping").status == 200)

    def post(body, kind):
        request = Request(
            f"http://127.0.0.1:{port}/invocations", body.encode(), {"Content-Type": kind}
        )
        return json.load(urlopen(request), parse_constant=pytest.fail)["predictions"]

    records = json.loads(new.to_json(orient="records"))
    served = post(json.dumps({"dataframe_records": records}), "application/json")
    assert list(pd.DataFrame(served)["probability_ill"]) == expected
    assert served[3]["predicted"] is None and "x2 999 is far outside" in served[3]["note"]
    assert post(pd.DataFrame(records).to_csv(index=False), "text/csv") == served
    respelt = pd.DataFrame(records).rename(columns={"x0": " X0", "ward": "Ward "})
    assert post(respelt.to_csv(index=False), "text/csv") == served
    columns = {name: [each[name] for each in records] for name in records[0]}
    assert post(json.dumps({"inputs": columns}), "application/json") == served
    assert post(json.dumps({"instances": records}), "application/json") == served
    with pytest.raises(HTTPError, match="400") as refusal:
        post(new.assign(x0=new["x0"] + 500).to_csv(), "text/csv")
    assert "'x0' runs from" in json.load(refusal.value)["message"]
    asked = {"dataframe_records": records, "params": {"extrapolate": True}}
    assert post(json.dumps(asked), "application/json")[3]["predicted"] in ("well", "ill")


def test_ui_prints_a_link_to_the_jobs_and_stops_cleanly(
    folder, make_table, evaluate, start, port, wait_for
):
    result = evaluate(make_table(), **{"tracking.enabled": True})
    ui = start("nestling", "ui", "--port", port)
    link = ui.stdout.readline().split()[-1]
    assert link.startswith(f"http://127.0.0.1:{port}/#/experiments/1/runs?workflowType=machine_")
    answer = urlopen(
        f"http://127.0.0.1:{port}/get-artifact?path=config.yaml&run_uuid={result.run_id}"
    )
    assert b"sklearn.svm.SVC" in answer.read()
    servers = ui.children(recursive=True)
    ui.send_signal(signal.SIGINT)
    assert ui.wait() == 0
    wait_for(lambda: not any(p.is_running() and p.status() != "zombie" for p in servers))


def test_help_lists_the_choices_and_loads_nothing_heavy(folder, command, monkeypatch):
    Path("search_spaces").mkdir()
    Path("search_spaces/mine.yaml").write_text("# My own ranges\n{}")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    printed = command("--help")
    assert re.search(r"mine +My own ranges", printed)
    assert "cs_pso" in printed
    assert not re.search(r"\| +(numpy|hydra|mlflow)$", printed, re.M)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["regster", "x"], "Did you mean 'register'?"),
        (["--multirn"], "Did you mean '--multirun'?"),
        (["-m", "seed=0,1", "dataset.drop=[mean radios]"], "Did you mean 'mean radius'?"),
        (["ui"], "There is no store"),
        (["predict"], "See nestling predict --help"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(folder, command, arguments, message):
    (line,) = command(*arguments, code=2).splitlines()
    assert message in line
    assert not list(folder.iterdir())
