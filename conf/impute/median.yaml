# Fill a gap with its column's median
_target_: sklearn.impute.SimpleImputer
strategy: median
