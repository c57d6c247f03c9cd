# Iftikhar et al. (2017): GA and PSO feature selection, Cleveland
defaults:
  - override /impute: median
  - override /dataset: cleveland5
pruner: none

# The study scores each class against the rest by accuracy, over 10 folds.
metric: accuracy
model: {class_weight: null}
threshold: {rule: model}
cv: {outer: 10, repeats: 1, inner_repeats: 1}

sweeps:
  - &published {label: published, protocol: tune_on_folds, dataset.positive: "0,1,2,3,4", model: ls_svm, space: none}
  - &grid {<<: *published, model: svm, space: svm_kernels, model.kernel: "linear,poly,rbf", sampler: grid, n_trials: 36}
  # 50 generations of 50, stopped after 10 with no gain. Gamma is 1 / (2 sigma^2), for the paper's sigmas.
  - &pso
    <<: *published
    model: svm
    space: svm
    model.gamma: 0.00222
    select: wrapper
    sampler: pso
    sampler.population_size: 50
    n_trials: 2500
    patience: 500
  - &ga
    <<: *pso
    model.gamma: 0.00347
    sampler: ga
    sampler.tournament_size: 7
    sampler.crossover_rate: 0.8
    sampler.mutation_rate: 0.01

  # The same again, with tuning and selection kept away from the test rows.
  - {<<: *published, label: nested, protocol: nested}
  - {<<: *grid, label: nested, protocol: nested}
  - {<<: *pso, label: nested, protocol: nested, n_trials: 200, sampler.population_size: 20}
  - {<<: *ga, label: nested, protocol: nested, n_trials: 200, sampler.population_size: 20}

  # Class weights and a learned threshold, so that the rare classes are ever predicted.
  - label: balanced
    dataset.positive: "0,1,2,3,4"
    sampler: grid
    n_trials: 36
    model.class_weight: balanced
    threshold.rule: youden
    metric: roc_auc
