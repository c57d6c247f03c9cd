"""An outside cohort's outcome, set against the one that a model was trained on."""

from dataclasses import replace

import numpy as np

from nestling.data.cells.spelling import find, is_number
from nestling.data.roles.target import Target
from nestling.data.spec import DatasetSpec
from nestling.data.wording import listing, setting
from nestling.errors import NestlingError

OTHER_UNIT_ADVICE = "Convert it to the same unit or, if it is in that, name it in dataset.keep."


def in_order_of(classes: tuple[str, ...], target: Target, spec: DatasetSpec) -> Target:
    """Classes are matched to the model's by name, never by position."""
    example = setting("labels", [f"{spec.target}:CODE:{classes[-1]}"])
    renaming = f"If only the names differ, rename each, as in {example}."
    positions = [find(label, classes) for label in target.classes]
    # Reordering would hide a `positive` that names the model's other class.
    if spec.positive is not None and len(classes) == 2:
        if positions[1] != 1:
            raise NestlingError(
                f"The model's event is '{classes[1]}', but the cohort's is "
                f"'{target.classes[1]}'. Set dataset.positive to the model's event. {renaming}"
            )
        # A word says what it means. A number that training never had may be another coding.
        is_one_label = classes[0] not in ("other", f"not {classes[1]}")
        new = [each for each in target.rest if is_number(each) and find(each, classes) != 0]
        if not (is_one_label and new):
            return target
        raise NestlingError(
            f"The cohort's '{spec.target}' has {listing(new)}, but the model's classes are "
            f"{listing(classes)}. If it is coded otherwise, name each code with "
            f"dataset.labels, as in {example}, and set dataset.positive to the event's name."
        )
    if None in positions:
        raise NestlingError(
            f"The model's classes are {listing(classes)}, but the cohort's are "
            f"{listing(target.classes)}. {renaming}"
        )
    return replace(target, y=np.array(positions)[target.y], classes=classes, remark="")
