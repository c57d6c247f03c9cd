# Elastic-net regression (task=regression)
_target_: nestling.scorers.unitless.UnitlessElasticNet
