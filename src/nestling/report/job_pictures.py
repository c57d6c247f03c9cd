"""The pictures in a job's MLflow run."""

import warnings
from pathlib import Path

from nestling.report.fonts import drawing
from nestling.report.outcomes import pages_of
from nestling.report.pictures import mark_optimistic
from nestling.report.style import STYLE
from nestling.results import JobResult


def save_job_pictures(result: JobResult, folder: Path) -> None:
    names = [*result.data.classes, result.data.target]
    # No warning about a picture is a reason to interrupt a sweep's display.
    with drawing(STYLE, names), warnings.catch_warnings(action="ignore"):
        for name, figure in pages_of(result).job_pictures(result).items():
            mark_optimistic(figure, result)
            figure.savefig(folder / f"{name}.png", dpi=130, pil_kwargs={"compress_level": 1})
