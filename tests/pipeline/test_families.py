"""The contract of every model family."""

from functools import partial
from importlib import import_module

import numpy as np
import pytest
from sklearn.utils import all_estimators

from nestling.errors import NestlingError
from nestling.pipeline.families import FAMILIES, family_named, family_of
from nestling.pipeline.learner import Learner
from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold
from nestling.tasks import TASKS
from nestling.tasks.survival.status import RECORD

BOOSTERS = ("lightgbm.LGBMClassifier", "xgboost.XGBClassifier", "catboost.CatBoostClassifier")


def example(family):
    package, name = family.classes[0].split(".")
    if package == "nestling":
        kind = getattr(import_module(f"nestling.scorers.{family.fast.module}"), name)
    elif package == "sklearn":
        kind = dict(all_estimators())[name]
    else:
        kind = getattr(import_module(package), name)
    known = family.parameters(kind())
    size = "n_estimators" if "n_estimators" in known else "max_iter"
    return kind(**{size: 20}) if "max_depth" in known else kind()


def task_of(family):
    return next(name for name, task in TASKS.items() if not task.misfit(example(family)))


@pytest.fixture(params=FAMILIES, ids=lambda family: type(family).__name__)
def family(request):
    return request.param


@pytest.fixture(params=[2, 3])
def fold(request, family):
    rng, y = np.random.default_rng(0), np.arange(150) % request.param
    X = rng.normal(size=(150, 4)) + y[:, None]
    if task_of(family) == "regression":
        y = y + rng.normal(size=150) / 4
    elif task_of(family) == "survival":
        y = np.array(
            np.rec.fromarrays([X[:, 0] < 3, rng.uniform(1, 2, 150) / (1 + y)], dtype=RECORD)
        )
    return Fold(train := X[:120], y[:120], train, X[120:])


def test_it_knows_its_class_and_a_subclass(family):
    model = example(family)
    assert family_of(model) is family_of(type("Mine", (type(model),), {})()) is family
    assert family.words


def test_it_is_repeatable_silent_and_leaves_no_file(family, fold, folder, capfd):
    first, second = (Learner(example(family), 3).score({}, fold, Cache(0), False) for _ in range(2))
    np.testing.assert_array_equal(first.test, second.test)
    assert capfd.readouterr() == ("", "")
    assert not list(folder.iterdir())


def test_it_is_seeded_and_has_one_thread(family, fold):
    fitted = Learner(example(family), 3).fit({}, fold)
    params = fitted.get_params()
    if {"random_state", "random_seed"} & family.parameters(example(family)).keys():
        assert params.get("random_state", params.get("random_seed")) == 3
    is_sklearns = type(fitted).__module__.startswith("sklearn")
    assert params.get("n_jobs", params.get("thread_count")) == (None if is_sklearns else 1)


def test_its_fast_scorer_follows_the_class(family, fold):
    fast, stock = (Learner(example(family)).score({}, fold, Cache(2**24), f) for f in (True, False))
    # Trees are random. tests/scorers holds each scorer to a tolerance of its own.
    assert np.corrcoef(fast.test.ravel(), stock.test.ravel())[0, 1] > 0.9


def test_it_names_only_parameters_that_exist(family):
    covered = family.fast.takes | family.fast.ignores if family.fast else {}
    assert {*covered, *family.limits(10)} <= family.parameters(example(family)).keys()


def test_a_misspelt_parameter_is_refused(family, make_table, evaluate):
    run, kind = partial(evaluate, make_table(), task=task_of(family)), type(example(family))
    with pytest.raises(NestlingError, match="Unknown parameter in space"):
        run(model=example(family), space={"model": {"max_dept": {"choices": [1]}}})
    with pytest.raises(NestlingError, match=r"Unknown key 'model\.max_dept'"):
        run(model={"_target_": f"{kind.__module__}.{kind.__name__}", "max_dept": 1})


@pytest.mark.parametrize(
    "family", [family_named(name) for name in BOOSTERS], ids=lambda family: family.words
)
def test_a_booster_is_tuned(family, make_table, evaluate):
    space = {"model": {"learning_rate": {"low": 0.01, "high": 1.0, "log": True}}}
    result = evaluate(
        make_table(150, signal=2), model=example(family), space=space, metric="log_loss", n_trials=3
    )
    shipped = result.model.pipeline[-1].get_params()["learning_rate"]
    assert shipped == result.final.params["model.learning_rate"]
    assert result.trials["value"].nunique() > 4
    assert result.estimates["roc_auc"].value > 0.8
    assert family.classes[0].partition(".")[0] in result.versions


def test_lightgbm_takes_its_main_names_and_no_alias(make_table, evaluate):
    model = {"_target_": "lightgbm.LGBMClassifier", "n_estimators": 2}
    assert evaluate(make_table(), model=model | {"extra_trees": True}).final.n_failed == 0
    with pytest.raises(NestlingError, match=r"Unknown key 'model\.eta'"):
        evaluate(make_table(), model=model | {"eta": 0.5})


def test_catboost_takes_class_weights_by_label(make_table, evaluate):
    model = {
        "_target_": "catboost.CatBoostClassifier",
        "iterations": 3,
        "class_weights": {"ill": 5},
    }
    assert evaluate(make_table(), model=model).model.pipeline[-1].get_params()["class_weights"] == {
        0: 1,
        1: 5,
    }
