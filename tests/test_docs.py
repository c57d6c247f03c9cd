"""The manual's commands, YAML and Python run, and its reference matches the schema."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import nestling
from nestling.cli.main import COMMANDS
from nestling.config.checking import schema_keys
from nestling.config.search_path import choices

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TINY = ["n_trials=2", "cv.outer=2", "cv.inner=2", "cv.repeats=1", "cv.inner_repeats=1"]
# These have tests of their own. Here the first are left out, and the engines only compose.
ELSEWHERE = [["ui"], *([f"experiment={name}"] for name in choices("experiment"))]
COMPOSED = re.compile(r"compute=dask|hydra/launcher|tracking\.uri")


def blocks(page):
    return re.findall(r"^```(console|yaml|python)\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(text):
    lines = re.findall(r"^\$ nestling\b(.*)", text.replace("\\\n", ""), re.M)
    return [shlex.split(line, comments=True) for line in lines]


def shrunk(words):
    if words and words[0] in COMMANDS:
        return words
    words = [re.sub(r"^(permutations=).*", r"\g<1>2", word) for word in words]
    tiny = [*TINY, "n_trials=5"] if "model=auto" in " ".join(words) else TINY
    return [*words, *tiny, *["--cfg"] * bool(COMPOSED.search(" ".join(words)))]


@pytest.fixture
def shrunk_python(monkeypatch):
    def shrink(function):
        def run(*table, **settings):
            outer = {} if "cv" in settings else {"cv.outer": 2, "cv.repeats": 1}
            return function(*table, **settings | outer | {"cv.inner": 2, "cv.inner_repeats": 1})

        return run

    for name in ("evaluate", "run"):
        monkeypatch.setattr(nestling, name, shrink(getattr(nestling, name)))


@pytest.mark.usefixtures("shrunk_python")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_a_page_runs_from_top_to_bottom(page, folder, shared_data, suite, make_table, call):
    for file in (file for file in suite if file.name in page.read_text()):
        pd.read_csv(file).drop(columns="year", errors="ignore").to_csv(file.name, index=False)
    make_table().rename(columns={"x0": "weight"}).to_csv("births.csv", index=False)
    table = make_table(classes=("lived", "died")).assign(patient=np.arange(90) // 2)
    table.to_csv("new.csv", index=False)
    other = make_table(classes=("lived", "died"), seed=1).assign(patient=np.arange(90) // 2)
    other.to_csv("other_hospital.csv", index=False)
    if "pH" in page.read_text():
        table = table.assign(pH=np.linspace(6.9, 7.4, 90), apgar5=np.arange(90) % 7)
    table.to_excel("cohort.xlsx", index=False)
    names = {}
    for kind, text in blocks(page):
        if kind == "yaml":
            file = Path(re.match(r"# (\S+)", text)[1])
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        elif kind == "python":
            exec(text, names)
        for words in commands(text):
            if words and words[0] in ("report", "prune", "compare") and not Path("mlruns").exists():
                call("dataset=cleveland", *TINY)
            if words not in ELSEWHERE:
                assert call(*shrunk(words))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [each.lower().replace(" ", "-").replace("'", "") for each in headings]


def test_the_reference_has_every_key_with_its_default():
    text = (ROOT / "docs/config.md").read_text()
    documented = dict(re.findall(r"^\| `([\w.]+)` \| ?(.*?) ?\|", text, re.M))
    keys = [key for key in schema_keys() if not key.startswith("dataset.")]
    assert sorted(documented) == sorted({*keys, "experiment"})
    for key in set(schema_keys()) - set(keys):
        assert f"`{key.removeprefix('dataset.')}`" in (ROOT / "docs/data.md").read_text()

    defaults = yaml.safe_load((ROOT / "conf/nestling.yaml").read_text())
    for group in defaults.pop("defaults")[1:]:
        defaults |= group
    for key, value in defaults.items():
        nested = {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {}
        for name, default in (nested or {key: value}).items():
            if name not in ("optional space", "experiment"):
                assert yaml.safe_load(documented[name].strip("`")) == default, name
