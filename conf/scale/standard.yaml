# Subtract the mean, and divide by the standard deviation
_target_: sklearn.preprocessing.StandardScaler
