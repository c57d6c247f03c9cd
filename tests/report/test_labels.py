from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from nestling.data.cells.labels import labels, width
from nestling.data.wording import listing, quoted
from nestling.report.pictures import class_series
from nestling.report.section import sections

STAGES = ["No disease", *(f"Stage {grade} disease" for grade in ("I", "II", "III", "IV"))]


def test_labels_keep_what_tells_names_apart():
    assert list(labels(STAGES, 14).values()) == [
        "No disease", "Stage I…", "Stage II…", "Stage III…", "Stage IV…",
    ]  # fmt: skip
    wards = ["Intensive care unit north", "Intensive care unit south", "Surgery"]
    assert list(labels(wards, 12).values()) == ["…unit north", "…unit south", "Surgery"]
    assert width("Na 血清") == 7


@given(st.lists(st.text("ab1. _#…血", max_size=40), max_size=20), st.integers(8, 30))
def test_labels_are_distinct_and_fit(names, most):
    names = [*names, *(f"a common start, {name}, and a common end" for name in names)]
    found = labels(names, most)
    assert len(set(found.values())) == len(set(names))
    assert all(width(label) <= most for label in found.values())


def test_a_list_in_a_sentence_keeps_long_names_apart():
    names = [f"{'very ' * 14}long name of visit {n}" for n in (1, 2)]
    for text in (listing(names), quoted(names)):
        assert "visit 1" in text and "visit 2" in text and len(text) <= 122


def test_eight_jobs_and_five_classes_are_distinct_in_every_figure(report, evaluate, make_table):
    table = make_table(n=150, events=0.6, classes=STAGES)
    result = evaluate(table, model="logreg", sampler="random", n_trials=2)
    names = [f"the analysis of {a} in {b} with {c} as planned" for a, b, c in product(*["XY"] * 3)]
    methods = [result.method.model_copy(update={"label": name}) for name in names]
    page = report([result.model_copy(update={"method": method}) for method in methods])
    drawn = [[text for text in figure if text.startswith("the")] for figure in page.figures]
    assert [len(set(each)) for each in drawn] == [len(each) for each in drawn]
    assert [len(each) for each in drawn].count(8) == 3
    (matrix,) = (figure for figure in page.figures if "Predicted" in figure)
    assert len({text for text in matrix if text.startswith("Stage")}) == 4


def test_the_events_label_keeps_what_tells_it_from_the_other_class(sweep):
    classes = tuple(f"Patients who had {a} serious complication in 30 days" for a in ("a", "no"))
    data = sweep[0].data.model_copy(update={"classes": classes})
    (series,) = class_series(sweep[0].model_copy(update={"data": data}))
    assert "had no" in series.name


def test_jobs_of_one_name_are_numbered(sweep):
    (section,) = sections([sweep[1], sweep[1]])
    assert [job.name for job in section.jobs] == ["svm random #1", "svm random #2"]
