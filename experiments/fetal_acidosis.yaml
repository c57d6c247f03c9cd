# Safwat's thesis: acidosis from fetal heart rate (signals extra)
defaults:
  - override /impute: median
  - override /dataset: ctu_uhb
  - override /model: logreg
  - override /space: fetal_logreg
  - override /sampler: grid
pruner: none

n_trials: 26
cv: {inner_repeats: 1}

sweeps:
  # The thesis: 5 x 5 nested folds once, and each model's own decision.
  - &published {label: published, cv.repeats: 1, threshold.rule: model}
  - {<<: *published, model: svm, space: fetal_svm}
  - {<<: *published, model: knn, space: fetal_knn}
  # Three repeats, and a threshold learned on the inner folds.
  - {label: baseline}
  - {label: baseline, model: svm, space: fetal_svm}
  - {label: baseline, model: knn, space: fetal_knn}

  # The hypotheses, each against the logistic baseline.
  - {label: gestational age, dataset: ctu_uhb_age}
  - {label: all features, dataset: ctu_uhb_all}
  - {label: hypothesis, reduce: pca}
  - {label: hypothesis, resample: smote}
  - &segments
    label: by birth
    dataset: ctu_uhb_segments
    dataset.filter: "segment<=2,segment<=3,segment<=4,segment<=5,segment<=6,segment<=7,segment<=8"
  # The thesis lets one birth's segments fall on both sides of a split.
  - {<<: *segments, label: by row, dataset.group: none}

  # The pH itself, where the thesis cuts it at 7.05.
  - {label: pH, dataset: ctu_uhb_ph, task: regression, model: ridge, space: ridge}
  - {label: pH, dataset: ctu_uhb_ph, task: regression, model: svr, space: svr}
