# Gradient-boosted trees
_target_: sklearn.ensemble.HistGradientBoostingClassifier
class_weight: balanced
early_stopping: false # its own validation split would ignore patients
