# Optuna's own TPE: slower, with more arguments
_target_: optuna.samplers.TPESampler
