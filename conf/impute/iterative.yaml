# Predict each column from the others, in rounds
_target_: sklearn.impute.IterativeImputer
initial_strategy: median
skip_complete: true # a column with no gap in training gets its median
n_nearest_features: 30 # else the work grows with the cube of the number of columns
