# An additive model: Cox regression on a spline of each column
_target_: nestling.scorers.additive.SplineCox
curvature: 3.0
