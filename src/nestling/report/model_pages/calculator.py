"""One offline page that applies an equation, behind the model's guard."""

import base64
import hashlib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from nestling.data.cells.gaps import MISSING
from nestling.explaining.equation import Equation, filling
from nestling.explaining.probing import category_codes
from nestling.predictor.guard import usual_values
from nestling.predictor.inputs import Input
from nestling.registered import Registered
from nestling.report import words
from nestling.report.model_pages.equation_tables import gap_codes
from nestling.report.model_pages.history import decision_in_words, score_in_words
from nestling.report.model_pages.predictors import value_name
from nestling.report.outcomes import pages_of
from nestling.report.page import write_page


def write_calculator(
    path: Path, registered: Registered, equation: Equation, units: Mapping[str, str]
) -> None:
    job, model = registered.job, equation.model
    script = (resources.files("nestling.report") / "templates/calculator.js").read_text("utf-8")
    about = [
        f"It is {words.model(job.method)}, fitted on {words.size(job)} of {job.data.name}.",
        *(f"It was recalibrated on {step.cohort}." for step in registered.history),
        decision_in_words(job),
        score_in_words(registered),
        "It may do worse in other patients.",
    ]
    if job.method.horizon:
        about.insert(0, f"The horizon is in the unit of “{job.method.dataset.time}”.")
    if job.method.unit == "patient":
        about.append("It was made for the mean over a patient's rows, and this page takes one row.")
    write_page(
        "calculator.html",
        path,
        title=f"{registered.name} version {registered.version}",
        target=job.data.target,
        about=about,
        cautions=registered.cautions,
        model={
            "classes": model.classes,
            "target": job.data.target,
            "link": model.rule.link,
            **pages_of(job).constants(job, equation.intercept[0]),
            "isLog": job.method.log_target,
            "intercept": equation.intercept.tolist(),
            "decision": [each.tolist() for each in equation.decision],
            "takesGaps": equation.takes_gaps,
            "gapWords": sorted(MISSING),
            "inputs": [_described(each, equation, units) for each in model.inputs],
        },
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _described(feature: Input, equation: Equation, units: Mapping[str, str]) -> dict[str, Any]:
    usual, terms = feature.usual, equation.by_feature[feature.name]
    described = {
        "name": feature.name,
        "unit": units.get(feature.name),
        "typical": filling(feature),
        "terms": [[term.kind, term.at, term.coefficients] for term in terms],
    }
    if feature.levels:
        choices = [(value_name(feature, code), code) for code in category_codes(feature).tolist()]
        return described | {"isCategory": True, "choices": choices}
    if usual.is_two_valued:
        values = feature.to_file_units(np.array([usual.low, usual.high])).round(12).tolist()
        return described | {"choices": [(f"{each:.12g}", each) for each in values]}
    return described | {
        "choices": None,
        "usual": usual_values(feature),
        "conversion": feature.unit,
        "seen": (usual.low, usual.high),
        "accepted": (usual.floor, usual.ceiling),
        "gapCodes": gap_codes(feature),
        "isSigned": bool(min(feature.to_file_units(np.array([usual.low, usual.high]))) < 0),
    }
