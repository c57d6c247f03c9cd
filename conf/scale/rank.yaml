# Ranks among the training rows, standardised
_target_: sklearn.preprocessing.QuantileTransformer
