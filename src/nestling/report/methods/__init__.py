"""A methods paragraph, made from what the best job really did.

A fact that an older job did not store is left out, never guessed.
"""

from itertools import chain

from nestling.report.methods.on_data import data
from nestling.report.methods.on_model import model
from nestling.report.methods.on_validation import splits, statistics
from nestling.report.section import Section


def methods(section: Section) -> str:
    result = section.leader.result
    return " ".join(chain(data(result), splits(result), model(section), statistics(section)))
