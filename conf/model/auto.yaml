# A blend of five families, each tried at a few settings that are known to be good
members:
  logreg:
    start: [{C: 0.03}, {C: 0.3}, {C: 0.003}]
  spline:
    scale: rank
    start: [{C: 0.04}, {C: 0.15}, {C: 0.01}]
  svm:
    start: # p is the number of features
      - {C: 3.0, gamma: 0.1/p}
      - {C: 0.3, gamma: 0.4/p}
      - {C: 3.0, gamma: 0.4/p}
      - {C: 0.3, gamma: 0.1/p}
  forest:
    model: random_forest
    fixed: {class_weight: null}
    start:
      - {min_samples_leaf: 8, max_features: sqrt}
      - {min_samples_leaf: 2, max_features: 0.5}
  lightgbm:
    fixed: {max_bin: 63}
    start:
      - {learning_rate: 0.035, num_leaves: 8, min_child_samples: 10, colsample_bytree: 0.4, extra_trees: true}
