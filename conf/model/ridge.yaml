# Ridge regression (task=regression)
_target_: sklearn.linear_model.Ridge
