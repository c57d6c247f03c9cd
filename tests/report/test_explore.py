import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from nestling.config.compose import compose_method
from nestling.data.load import from_frame
from nestling.data.spec import DatasetSpec
from nestling.report.exploring import correlation
from nestling.report.exploring import explore as exploring
from nestling.report.exploring.correlation import spearman
from nestling.report.exploring.explore import explore
from nestling.report.exploring.numbers import profile


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3 == 0
    marker = rng.normal(size=90) + y
    columns = {"marker": marker, "twin": -marker + rng.normal(0, 0.1, 90)}
    return pd.DataFrame(columns | {"ward": rng.choice(list("abc"), 90), "y": y * 1})


@pytest.fixture
def page(tmp_path):
    def page(frame, **settings):
        frame.to_csv(tmp_path / "t.csv", index=False)
        spec = DatasetSpec(path=str(tmp_path / "t.csv"), target="y", **settings)
        explore(compose_method({}).model_copy(update={"dataset": spec}), tmp_path / "p")
        html = (tmp_path / "p").read_text(encoding="utf-8")
        return re.sub(r'"data:image/png;base64,[^"]+"', "PICTURE", html)

    return page


def test_the_page_is_whole_and_self_contained(page, frame):
    html = page(frame)
    assert html.count("src=PICTURE") == html.count("src=") == 2
    assert "http" not in html.replace("http-equiv", "")
    assert f"{roc_auc_score(frame.y, frame.marker):.3f}" in html
    rho = frame.marker.corr(frame.twin, method="spearman")
    assert f'<th>marker</th><th>twin</th><td class="num">{rho:.3f}' in html


def test_a_refused_table_is_shown_without_its_ids(page, frame):
    ids = [f"SECRET{row // 3}" for row in range(90)]
    html = page(frame.assign(patient=ids, label=frame.y + 5).replace({"a": None}))
    assert html.count("Training refuses this table") == 2
    assert "repeated-id" in html and "target-copy" in html
    assert "SECRET" not in html


def test_names_and_values_stay_text(page, frame):
    odd = r"<script>$\bad{$ {{7*7}} 镜"
    html = page(
        frame.replace({"a": odd}).assign(
            y=np.resize([odd, "_b", "c"], 90), **{odd: 1.5 * frame.twin}
        )
    )
    assert "<script" not in html
    assert r"&lt;script&gt;$\bad{$ {{7*7}} 镜" in html


def test_a_wide_table_and_one_of_a_single_feature(page, frame):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 100))).add_prefix("x")
    assert "75 more features" in page(wide.assign(y=frame.y))
    assert "This needs two" in page(frame[["ward", "y"]])


def test_the_baseline_table_matches_pandas(frame):
    frame.loc[:8, "marker"] = np.nan
    dataset = from_frame(frame, "y", None, DatasetSpec())
    marker, by_class = profile(dataset, 0), frame.groupby("y").marker
    quartiles = frame.marker[frame.y == 1].quantile([0.5, 0.25, 0.75])
    assert marker.lines[0].cells[2] == "{:.4g} [{:.4g}, {:.4g}]".format(*quartiles)
    difference = abs(by_class.mean().diff()[1]) / np.sqrt(by_class.var().mean())
    assert marker.lines[0].difference == pytest.approx(difference)
    assert (marker.missing, marker.missing_by_class) == (9, [0.1, 0.1])
    counts = [int(line.cells[1].split()[0]) for line in profile(dataset, 2).lines]
    assert counts == list(pd.crosstab(frame.ward, frame.y)[0])


@pytest.mark.parametrize("missing", [0, 0.2, 0.6])
def test_correlation_is_spearmans_with_ties_and_gaps(missing):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 9, (60, 12)) + rng.integers(0, 9, (60, 1)))
    table = table.mask(rng.random(table.shape) < missing)
    table = table.assign(whole=rng.normal(size=60), flat=table[0].isna() * 1.0)
    matrix, is_rough = spearman(table.to_numpy())
    np.testing.assert_allclose(matrix, table.corr("spearman", min_periods=10), atol=1e-12)
    assert not is_rough.any()


def test_a_wide_tables_correlations_are_exact_unless_marked_as_rough():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 9, (40, 90)) + rng.integers(0, 9, (40, 1)))
    table = table.mask((rng.random(table.shape) < 0.4) & (table.columns >= 20))
    table = table.assign(flat=table[89].isna() * 1.0)
    matrix, is_rough = spearman(table.to_numpy())
    exact = table.corr("spearman", min_periods=10).to_numpy()
    np.testing.assert_allclose(matrix[~is_rough], exact[~is_rough], atol=1e-12)
    assert is_rough.any() and not is_rough[np.abs(exact) > 0.7].any()


def test_past_its_budget_the_strongest_pairs_are_exact_and_the_page_says_so(
    page, frame, monkeypatch
):
    monkeypatch.setattr(correlation, "MAX_RANKED_CELLS", len(frame))
    frame["twin"] = frame.twin.mask(frame.marker.between(-0.5, 1))
    html = page(frame.assign(noise=np.random.default_rng(1).normal(size=90)))
    assert "The weakest 1 pairs with gaps are approximate" in html
    rho = frame.marker.corr(frame.twin, method="spearman")
    assert f'<th>marker</th><th>twin</th><td class="num">{rho:.3f}' in html


def test_a_correlation_with_yes_or_no_has_the_sign_of_one_or_zero(page, frame):
    flag = np.arange(90) % 2 == 0
    html = page(frame.assign(smoker=np.where(flag, "yes", "no"), smokes=flag * 1))
    assert '<th>smoker</th><th>smokes</th><td class="num">1.000' in html


def test_folded_rows_are_hidden_only_on_screen(page, frame):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 50))).add_prefix("x")
    html = page(wide.assign(y=frame.y))
    assert "<th>x49</th>" in html.partition('id="baseline"')[2].partition('class="more"')[2]
    # Browsers print nothing that lies in a closed <details>.
    assert set(re.findall(r"(?s)</summary>(.*?)</details>", html)) == {""}
    (rule,) = (line for line in html.splitlines() if ".more" in line)
    assert rule.strip().startswith("@media screen")


def test_a_mostly_missing_or_empty_column_is_a_finding(page, frame, monkeypatch):
    rng = np.random.default_rng(0)
    ample = pd.DataFrame({"x": rng.normal(size=500), "y": rng.integers(0, 2, 500)})
    assert "No check fired" in page(ample)
    monkeypatch.setattr(exploring, "MAX_FEATURES", 2)
    sparse = pd.Series([1.0, 1, 2, 1, 1, 2, 2, 1, 2, 2]).reindex(range(90))
    html = page(frame.assign(lactate=sparse, blank=np.nan)).replace("&#39;", "'")
    assert "No check fired" not in html
    assert "'lactate': missing in 88.9% of rows" in html and "'blank': empty in every row" in html
    assert '<th>lactate</th><td class="num">80</td>' in html


def test_advice_does_not_repeat_a_filter_that_names_patients(page, frame):
    ids = [None, *(f"SECRET{row // 3}" for row in range(1, 90))]
    html = page(frame.assign(patient=ids), filter="patient == NA|" + "|".join(ids[1:80:3]))
    assert "dataset.filter=" in html and "SECRET" not in html
