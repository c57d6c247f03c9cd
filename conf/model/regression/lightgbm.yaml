# LightGBM's boosted trees
_target_: lightgbm.LGBMRegressor
n_estimators: 200
subsample: 0.7
subsample_freq: 1
reg_lambda: 5.0
