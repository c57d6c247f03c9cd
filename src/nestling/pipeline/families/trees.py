"""scikit-learn's forest and boosting."""

from nestling.pipeline.families.family import Family


class Forest(Family):
    classes = ("sklearn.RandomForestClassifier",)
    words = "a random forest"
    weights_only_if_told = True


class Boosting(Family):
    classes = ("sklearn.HistGradientBoostingClassifier",)
    words = "gradient boosting"
    weights_only_if_told = True
