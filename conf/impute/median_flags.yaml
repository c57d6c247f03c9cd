# The median, and a flag for each column that has gaps
_target_: sklearn.impute.SimpleImputer
strategy: median
add_indicator: true
