# A random forest on log-rank scores
_target_: nestling.scorers.survival_trees.LogRankForest
n_estimators: 100
