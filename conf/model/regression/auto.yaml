# A blend of five families, each tried at a few settings that are known to be good
members:
  ridge:
    start: [{alpha: 30.0}, {alpha: 3.0}, {alpha: 300.0}]
  spline:
    scale: rank
    start: [{alpha: 100.0}, {alpha: 20.0}, {alpha: 400.0}]
  svr:
    start: # p is the number of features
      - {C: 1.0, gamma: 0.1/p, epsilon: 0.3}
      - {C: 0.3, gamma: 0.4/p, epsilon: 0.3}
      - {C: 3.0, gamma: 0.4/p, epsilon: 0.3}
  forest:
    model: random_forest
    start:
      - {min_samples_leaf: 10, max_features: 0.33}
      - {min_samples_leaf: 3, max_features: 0.5}
  lightgbm:
    fixed: {max_bin: 63}
    start:
      - {learning_rate: 0.03, num_leaves: 6, min_child_samples: 10, colsample_bytree: 0.4, extra_trees: true}
      - {learning_rate: 0.02, num_leaves: 4, min_child_samples: 20, colsample_bytree: 0.5, extra_trees: false}
