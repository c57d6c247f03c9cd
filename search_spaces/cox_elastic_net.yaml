# The penalty's strength and its L1 share
model:
  alpha: {low: 0.001, high: 1.0, log: true}
  l1_ratio: {low: 0.05, high: 1.0}
