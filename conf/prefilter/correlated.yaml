# Of two highly correlated columns, keep the earlier
_target_: nestling.pipeline.steps.CorrelationFilter
threshold: 0.9 # on Spearman's correlation, of either sign
