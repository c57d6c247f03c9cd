# Learning rate, tree size, columns, and random cuts
model:
  learning_rate: {low: 0.01, high: 0.1, log: true}
  num_leaves: {low: 2, high: 16, log: true}
  min_child_samples: {low: 5, high: 40, log: true}
  colsample_bytree: {low: 0.2, high: 0.8}
  extra_trees: {choices: [true, false]}
