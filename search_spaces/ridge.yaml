# The strength of the ridge penalty
model:
  alpha: {low: 0.01, high: 100000.0, log: true}
