# An additive model: ridge regression on a spline of each column
_target_: nestling.scorers.additive.SplineRegressor
curvature: 3.0
