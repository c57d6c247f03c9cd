# The defaults of every job. docs/config.md explains each key.
defaults:
  - _self_
  - dataset: breast_cancer
  - model: svm
  - optional space: ${model}
  - sampler: tpe
  - impute: median_flags
  - transform: none
  - scale: standard
  - prefilter: none
  - resample: none
  - select: none
  - reduce: none
  - compute: local
  - experiment: null

label: null # a name for the job in tables
n_trials: 100
patience: null # stop a study after this many trials with no gain
pruner: auto # race under TPE, else none. A race stops scoring a trial once it cannot lead.
trial_timeout: null # seconds
task: auto # survival with dataset.time, else classification. Or regression.
horizon: null # for survival, the time of the risks. By default a round one that follow-up supports.
log_target: false # for regression, fit the logarithm of the target
unit: row # or patient, for one decision on all of a patient's rows
metric: auto # roc_auc, c_index or r2, by the task
seed: 0
n_jobs: null # every core that the process may use
engine: fast
permutations: 0
force: false

protocol: nested
cv:
  outer: 5
  repeats: 3
  inner: 5
  inner_repeats: auto # 3 below 1,000 rows, else 1
  test_size: 0.2 # for the holdout protocols
  splitter: null # a scikit-learn splitter, in place of the outer folds

threshold:
  rule: youden
  value: null

tracking:
  enabled: true
  uri: null # MLFLOW_TRACKING_URI, else ./mlruns/mlflow.db
  experiment: null # the experiment file's name, else nestling
  artifacts: null # where a database store keeps files
