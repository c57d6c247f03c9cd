# The strength of the penalty, and how freely the curves bend
model:
  alpha: {low: 0.3, high: 10000.0, log: true}
  curvature: {choices: [0.3, 1.0, 3.0]}
