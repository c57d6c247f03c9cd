# Kaya (2019): swarm-tuned SVMs on one split, then nested
defaults:
  - override /impute: median
  - override /dataset: parkinsons
  - override /reduce: pca
pruner: none

# The study tunes for accuracy, with no class weights and the SVM's own decision.
metric: accuracy
model: {class_weight: null}
threshold: {rule: model}

sweeps:
  # The paper does not state its protocol. Its accuracies fit one 80/20 split of the rows.
  - &published {label: published, protocol: tune_on_holdout, cv.repeats: 1, dataset.group: none, sampler: pso}
  - {<<: *published, sampler: "cs,cs_pso", sampler.pa: 0.262}
  - {<<: *published, label: 100 splits, cv.repeats: 100, sampler: cs_pso, sampler.pa: 0.262}
  - &by_row {label: nested by row, dataset.group: none, sampler: pso}
  - {<<: *by_row, sampler: "cs,cs_pso", sampler.pa: 0.262}
  - &by_subject {label: nested by subject, sampler: pso}
  - {<<: *by_subject, sampler: "cs,cs_pso", sampler.pa: 0.262}
