# The strength of the penalty, and how freely the curves bend
model:
  alpha: {low: 0.001, high: 10.0, log: true}
  curvature: {choices: [0.3, 1.0, 3.0]}
