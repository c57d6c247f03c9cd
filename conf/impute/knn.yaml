# The mean of the most similar training rows
_target_: sklearn.impute.KNNImputer
n_neighbors: 5
