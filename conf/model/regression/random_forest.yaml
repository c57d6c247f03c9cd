# Random forest
_target_: sklearn.ensemble.RandomForestRegressor
n_estimators: 100
