"""The text of `nestling --help`. It lists the config files that are found, the user's included."""

from pathlib import Path

from nestling.config.search_path import GROUPS, choices

EXAMPLES = """\
Nested cross-validation sweeps, with every trial in MLflow.

Run a job with key=value settings, and add -m to sweep over lists of values:
  nestling
  nestling -m dataset=parkinsons,cleveland model=svm,logreg,knn sampler=tpe,cs_pso
  nestling dataset.path=cohort.xlsx dataset.target=outcome \\
           dataset.positive=died dataset.group=patient
  nestling dataset.path=trial.csv dataset.target=died dataset.time=days horizon=1825
  nestling dataset.path=births.csv dataset.target=weight task=regression
  nestling experiment=parkinsons_swarm
  nestling model=knn --cfg          (print every setting, and run nothing)

Options, as in Hydra:
  -m, --multirun      -c, --cfg job|hydra|all   --resolve   -p, --package KEY
  -cd, --config-dir DIR     -cn, --config-name NAME     -sc install=bash|zsh|fish
  ~key removes a key, and --debug shows tracebacks.
"""
SETTINGS = """\
Common settings, with their defaults (docs/config.md has them all):
  n_trials=100 metric=auto seed=0 cv.outer=5 cv.repeats=3 cv.inner=5
  n_jobs=null (every core) permutations=0 force=false

YAML files in ./conf/GROUP, ./search_spaces and ./experiments add choices."""


def help_text(commands: dict[str, str]) -> str:
    lines = [EXAMPLES, "Commands, each with its own --help:"]
    lines += [f"  {name:<20}{purpose}" for name, purpose in commands.items()]
    for group in GROUPS:
        lines += ["", f"{group}="]
        lines += [f"  {name:<19} {_heading(file)}" for name, file in choices(group).items()]
    return "\n".join([*lines, "", SETTINGS])


def _heading(file: Path) -> str:
    first = file.read_text(encoding="utf-8", errors="replace").partition("\n")[0]
    return first[1:].strip() if first.startswith("#") and "@package" not in first else ""
