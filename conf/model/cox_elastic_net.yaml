# Cox regression, elastic-net penalty (survival)
_target_: nestling.scorers.cox.CoxRegression
l1_ratio: 0.5
