# The strength of the ridge penalty
model:
  alpha: {low: 0.0001, high: 100.0, log: true}
