"""The contract of every model family."""

from importlib import import_module

import numpy as np
import pytest
from sklearn.utils import all_estimators

from nestling.errors import NestlingError
from nestling.pipeline.families import FAMILIES, family_of
from nestling.pipeline.learner import Learner
from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold


def example(family):
    package, name = family.classes[0].split(".")
    package = "nestling.scorers.additive" if package == "nestling" else package
    kind = (
        dict(all_estimators())[name]
        if package == "sklearn"
        else getattr(import_module(package), name)
    )
    known = family.parameters(kind())
    size = "n_estimators" if "n_estimators" in known else "max_iter"
    return kind(**{size: 20}) if "max_depth" in known else kind()


@pytest.fixture(params=FAMILIES, ids=lambda family: type(family).__name__)
def family(request):
    return request.param


@pytest.fixture(params=[2, 3])
def fold(request):
    rng, y = np.random.default_rng(0), np.arange(150) % request.param
    X = rng.normal(size=(150, 4)) + y[:, None]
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
    params = Learner(example(family), 3).fit({}, fold).get_params()
    assert params.get("random_state", params.get("random_seed", 3)) == 3
    assert params.get("n_jobs", params.get("thread_count")) in (
        (None,) if family.classes[0].startswith(("sklearn", "nestling")) else (1,)
    )


def test_its_fast_scorer_follows_the_class(family, fold):
    fast, stock = (Learner(example(family)).score({}, fold, Cache(2**24), f) for f in (True, False))
    # Trees are random. tests/scorers holds each scorer to a tolerance of its own.
    assert np.corrcoef(fast.test.ravel(), stock.test.ravel())[0, 1] > 0.9


def test_it_names_only_parameters_that_exist(family):
    covered = family.fast.takes | family.fast.ignores if family.fast else {}
    assert {*covered, *family.limits(10)} <= family.parameters(example(family)).keys()


def test_a_misspelt_parameter_is_refused(family, make_table, evaluate):
    with pytest.raises(NestlingError, match="Unknown parameter in space"):
        evaluate(
            make_table(), model=example(family), space={"model": {"max_dept": {"choices": [1]}}}
        )
    target = f"{type(example(family)).__module__}.{type(example(family)).__name__}"
    with pytest.raises(NestlingError, match=r"Unknown key 'model\.max_dept'"):
        evaluate(make_table(), model={"_target_": target, "max_dept": 1})


@pytest.mark.parametrize("family", FAMILIES[-3:], ids=lambda family: family.words)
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
