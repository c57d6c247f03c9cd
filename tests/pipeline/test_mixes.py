"""What a part would silently misread or ignore is refused."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE, SMOTENC
from imblearn.pipeline import make_pipeline
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from xgboost import XGBClassifier

from nestling.errors import NestlingError

WEIGHTED = {"sample_weight": np.linspace(1, 2, 90)}
RISING = HistGradientBoostingClassifier(max_iter=3, monotonic_cst=[1, 0, 0, 0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": SVC(decision_function_shape="ovo")}, "Use ovr"),
        ({"model": GaussianNB(priors=[0.2, 0.3, 0.5])}, "sees them as well, a"),
        ({"model": GridSearchCV(SVC(), {"class_weight": [{1: 5}]})}, "Set it on the model"),
        ({"model": LGBMClassifier(subsample=0.5)}, "subsample_freq"),
        ({"model": XGBClassifier(scale_pos_weight=5)}, "more than two classes"),
        ({"model": RISING}, "monotonic_cst by position"),
        ({"resample": SMOTENC([4])}, "categorical_features by position"),
        ({"reduce": make_column_transformer(("passthrough", [1]))}, "as transform"),
        ({"transform": make_column_transformer(("passthrough", [1]))}, "columns by position"),
        ({"transform": make_column_transformer(("passthrough", ["ward"]))}, "is a category"),
        ({"model": CalibratedClassifierCV(KNeighborsClassifier())} | WEIGHTED, "KNeighbors"),
        ({"model": make_pipeline(SMOTE(), SVC())} | WEIGHTED, "SMOTE takes no"),
    ],
)
def test_it_is_refused(make_table, evaluate, settings, message):
    with pytest.raises(NestlingError, match=message):
        evaluate(make_table(events=0.5, classes=("well", "a", "b")), **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"model": RISING, "impute": "median"},
        {"model": VotingClassifier([("one", LogisticRegression())], voting="soft")} | WEIGHTED,
        {"impute": None, "transform": SimpleImputer()},
    ],
)
def test_its_sound_neighbour_runs(make_table, evaluate, settings):
    assert evaluate(make_table(signal=2).drop(columns="ward"), **settings).estimate.value > 0.7
