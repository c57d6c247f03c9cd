# Support vector regression, RBF kernel (task=regression)
_target_: nestling.scorers.unitless.UnitlessSVR
kernel: rbf
max_iter: 1000000 # a trial that reaches this cap fails, so no point can stall a sweep
