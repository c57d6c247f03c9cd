import shlex
from dataclasses import replace

import pytest

from nestling.config.compose import compose_jobs
from nestling.config.overrides import split_pairs
from nestling.report.answer import answer
from nestling.report.disclosure import redact
from nestling.report.reproduce import commands, report_command
from nestling.report.section import sections
from nestling.results import Estimate
from nestling.stats.metrics import METRICS
from nestling.stats.metrics.reliability import CALIBRATION, NET_BENEFIT


def test_every_metric_has_a_name(sweep):
    assert {*METRICS, *CALIBRATION, NET_BENEFIT} == set(sweep[0].estimates)


def test_the_answer_admits_a_better_yardstick_and_counts_the_ties(sweep):
    (section,) = sections(sweep)
    comparison = section.comparison
    leader, second, third = comparison.entries
    better = {"estimate": Estimate(0.999, 0.99, 1), "p_value": 0.01}
    changed = replace(
        comparison,
        entries=[leader, replace(second, p_value=0.5), replace(third, p_value=0.01)],
        yardsticks={
            "logistic_regression": replace(comparison.yardsticks["logistic_regression"], **better),
            "commonest_class": replace(comparison.yardsticks["commonest_class"], p_value=0.2),
        },
    )
    assert answer(replace(section, comparison=changed))[2] == (
        "In paired tests of AUC it did worse than untuned logistic regression (0.999), and beat 1 "
        "of the 2 other jobs, and could not be told apart from 1 of the 2 other jobs or always "
        "predicting the commonest class (0.500)."
    )


def test_accuracy_on_five_classes_is_set_against_the_commonest(evaluate, make_table):
    table = make_table(n=150, events=0.46, classes=tuple("abcde"))
    sentence = answer(*sections([evaluate(table, model="logreg", space="none")]))[1]
    plain, balanced = sentence.split(";")
    assert plain.endswith("of rows, where always naming the commonest gives 54%")
    assert "weighted equally" in balanced and balanced.endswith("guessing gives 20%.")


def run_again(result, jobs, kept):
    """The commands for the `kept` jobs of a report on `jobs`, and the methods that they give."""
    results = [result.model_copy(update={"overrides": job.overrides}) for job in jobs]
    lines = [line for line in commands(results[kept], results) if not line.startswith("#")]
    again = []
    for words in map(shlex.split, lines):
        again += compose_jobs(split_pairs([w for w in words if "=" in w]), multirun="-m" in words)
    return lines, sorted(repr(job.method) for job in again)


@pytest.mark.parametrize(("kept", "n_lines"), [(slice(4), 1), (slice(3), 3)])
def test_the_commands_give_the_same_jobs_and_no_others(sweep, kept, n_lines):
    typed = ["model=svm,knn", "seed=1,2", "label=it's $x (1)", "dataset.drop=[Na+, serum,b]"]
    jobs = compose_jobs(split_pairs(typed), multirun=True)
    lines, again = run_again(sweep[0], jobs, kept)
    assert len(lines) == n_lines
    assert again == sorted(repr(job.method) for job in jobs[kept])


def test_a_presets_job_is_reproduced_by_the_preset_and_what_was_typed(sweep, folder):
    (folder / "experiments").mkdir()
    (folder / "experiments" / "mine.yaml").write_text(
        "sweeps:\n  - {model: svm, model.kernel: linear}\n  - {model: knn, sampler: pso}\n"
    )
    jobs = compose_jobs(split_pairs(["seed=3", "experiment=mine", "n_trials=9"]))
    lines, again = run_again(sweep[0], jobs, slice(1))
    assert len(lines) == 1
    assert again == sorted(repr(job.method) for job in jobs)


def test_the_report_command_keeps_its_metric_and_filters():
    assert report_command(None, {"dataset": None}) == "nestling report"
    assert report_command("f1", {"dataset": "my table", "target": "-x", "experiment": None}) == (
        "nestling report --metric f1 --dataset 'my table' --target=-x"
    )


@pytest.mark.parametrize(
    ("setting", "shown"),
    [
        (
            "dataset.url='https://a:p@ss@host.test/t.csv?key=1'",
            "dataset.url='https://host.test/t.csv'",
        ),
        ("model.api_key=abc", "model.api_key=***"),
        ("model.access_token=abc", "model.access_token=***"),
        ("model.tokenizer=words", "model.tokenizer=words"),
        ("dataset.missing=[?]", "dataset.missing=[?]"),
    ],
)
def test_credentials_are_left_out(setting, shown):
    assert redact(setting) == shown
