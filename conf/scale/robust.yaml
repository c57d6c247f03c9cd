# Subtract the median, and divide by the interquartile range
_target_: sklearn.preprocessing.RobustScaler
