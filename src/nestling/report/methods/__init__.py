"""A methods paragraph, made from what the best job really did.

A fact that an older job did not store is left out, never guessed.
"""

from itertools import chain

from nestling.report.methods.data import data
from nestling.report.methods.model import model
from nestling.report.methods.validation import splits, statistics
from nestling.report.section import Section


def methods(section: Section) -> str:
    result = section.leader.result
    return " ".join(chain(data(result), splits(result), model(section), statistics(section)))
