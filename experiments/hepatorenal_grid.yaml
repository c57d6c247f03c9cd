# Ameta and Jain (2017): an SVM by grid, on public stand-in tables
# The study's own table is private. conf/dataset/hepatorenal.yaml describes one like it.
defaults:
  - override /impute: median
  - override /sampler: grid
pruner: none

metric: accuracy
model: {class_weight: null}
threshold: {rule: model}
cv: {inner_repeats: 1}

sweeps:
  # Creatinine and bilirubin go from mg/dL to µmol/L, in place of the study's urine output.
  - &kidney {label: stand-in nested, dataset: kidney, dataset.units: ["sc*88.4"]}
  - &liver {label: stand-in nested, dataset: liver, dataset.units: ["TB*17.1", "DB*17.1"]}
  - {<<: *kidney, label: stand-in 80/20, protocol: holdout, cv.repeats: 1}
  - {<<: *liver, label: stand-in 80/20, protocol: holdout, cv.repeats: 1}
  # 5% of the kidney table is the study's number of test patients.
  - {<<: *kidney, label: stand-in 20 patients, protocol: holdout, cv.repeats: 1, cv.test_size: 0.05}
