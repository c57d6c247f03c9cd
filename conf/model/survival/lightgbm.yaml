# LightGBM's trees, boosted on Cox's likelihood
_target_: nestling.scorers.survival_trees.BoostedCox
n_estimators: 200
subsample: 0.7
subsample_freq: 1
reg_lambda: 5.0
