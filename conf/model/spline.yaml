# An additive model: logistic regression on a spline of each column
_target_: nestling.scorers.additive.SplineClassifier
curvature: 3.0 # smaller is nearer to straight lines
