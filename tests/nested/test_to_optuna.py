from pathlib import Path

import optuna
import pytest

SPACE = {
    "model": {
        "kernel": {"choices": ["rbf", "poly"]},
        "C": {"low": 0.01, "high": 10.0, "log": True},
        "degree": {"low": -1, "high": 3, "when": {"kernel": "poly"}},
        "class_weight": {"choices": [None, "balanced"]},
        "shrinking": {"choices": [True, False]},
    },
    "reduce": {"n_components": {"low": 3, "high": 12}},
}


def contents(study):
    return [(trial.state, trial.value, trial.params) for trial in study.trials]


def test_a_study_holds_the_trials_before_and_after_the_store(folder, make_table, evaluate, call):
    settings = {"space": SPACE, "n_trials": 30, "sampler": "random", "metric": "log_loss"}
    settings |= {"reduce": "pca", "select": "wrapper", "tracking.enabled": True}
    fresh, stored = (evaluate(make_table(), **settings) for _ in range(2))
    study = fresh.to_optuna()
    assert contents(stored.to_optuna()) == contents(study)
    assert {trial.state.name for trial in study.trials} == {"COMPLETE", "FAIL"}
    best = dict(fresh.final.params)
    bits = {
        f"select.{name}": bit == "1"
        for name, bit in zip(fresh.data.features, best.pop("select.mask"), strict=True)
    }
    assert study.best_params == best | bits
    assert "model.C" in optuna.importance.get_param_importances(study)
    assert optuna.visualization.plot_slice(study).data

    assert "4 new ones" in call("studies")
    assert "0 new ones" in call("studies", "--run", fresh.run_id[:7])
    storage = f"sqlite:///{Path('optuna.db').resolve()}"
    (name,) = (name for name in optuna.get_all_study_names(storage) if name.endswith("final"))
    assert contents(optuna.load_study(study_name=name, storage=storage)) == contents(study)

    before = Path("mlruns/mlflow.db").read_bytes()
    assert "other tables" in call("studies", "-o", "mlruns/mlflow.db", code=2)
    assert Path("mlruns/mlflow.db").read_bytes() == before


def test_an_outer_study_is_found_by_name(make_table, evaluate):
    result = evaluate(make_table())
    assert result.to_optuna("repeat 0 fold 1").best_params == result.studies[1].params
    with pytest.raises(ValueError, match="Did you mean 'final'"):
        result.to_optuna("finl")
