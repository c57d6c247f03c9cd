# C, gamma and the tube's width
model:
  C: {low: 0.03125, high: 64.0, log: true}
  gamma: {low: 0.0001, high: 1.0, log: true, when: {kernel: [rbf, poly]}}
  epsilon: {low: 0.05, high: 1.0, log: true}
