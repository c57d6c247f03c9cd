# A blend of four families, each tried at a few settings that are known to be good
members:
  cox:
    start: [{alpha: 0.1}, {alpha: 0.01}, {alpha: 1.0}]
  spline:
    scale: rank
    start: [{alpha: 0.2}, {alpha: 0.04}, {alpha: 1.0}]
  forest:
    model: random_forest
    start:
      - {min_samples_leaf: 15, max_features: sqrt}
      - {min_samples_leaf: 5, max_features: sqrt}
  lightgbm:
    fixed: {max_bin: 63}
    start:
      - {learning_rate: 0.03, num_leaves: 6, min_child_samples: 10, colsample_bytree: 0.4, extra_trees: true}
      - {learning_rate: 0.02, num_leaves: 4, min_child_samples: 20, colsample_bytree: 0.5, extra_trees: false}
