# Ranks among the training rows, as normal scores
_target_: sklearn.preprocessing.QuantileTransformer
output_distribution: normal
