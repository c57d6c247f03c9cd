# C and the tube's width for a linear kernel, which converges slowly at the RBF kernel's C
model:
  C: {low: 0.0001, high: 1.0, log: true}
  epsilon: {low: 0.05, high: 1.0, log: true}
