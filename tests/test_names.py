"""A newcomer should be able to guess the file, so a name means one thing."""

import re
from collections import Counter
from pathlib import Path

import nestling

FILES = [f for f in Path(nestling.__file__).parent.rglob("*.py") if not f.name.startswith("__")]
ONE_IDEA = {
    "compare",
    "explore",
    "predict",
    "prune",
    "register",
    "studies",
    "validate",
    "format1",
    "export",
    "recalibrate",
}
"""A command and the work behind it; and the two halves of one migration."""


def repeated(names):
    return {name for name, uses in Counter(names).items() if uses > 1}


def test_no_two_modules_or_classes_share_a_name():
    assert repeated(file.stem for file in FILES) == ONE_IDEA
    sources = (file.read_text(encoding="utf-8") for file in FILES)
    assert not repeated(
        name for text in sources for name in re.findall(r"^class (\w+)", text, re.M)
    )
