# Cox regression, ridge penalty (survival)
_target_: nestling.scorers.cox.CoxRegression
