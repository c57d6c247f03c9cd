# Gradient-boosted trees
_target_: sklearn.ensemble.HistGradientBoostingRegressor
early_stopping: false # its own validation split would ignore patients
