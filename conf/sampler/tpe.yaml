# The tree-structured Parzen estimator, computed by Rustuna
_target_: nestling.samplers.tpe.TPESampler
