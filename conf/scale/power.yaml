# Yeo-Johnson's transform against skew, then standardise
_target_: sklearn.preprocessing.PowerTransformer
