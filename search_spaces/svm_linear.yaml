# C for a linear kernel, which converges slowly at the RBF kernel's
model:
  C: {low: 0.0001, high: 4.0, log: true}
