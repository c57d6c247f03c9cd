"""The predictor as MLflow loads and serves it."""

import io
import warnings
from functools import cache, wraps
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from nestling.errors import NestlingError
from nestling.predictor.model import Predictor
from nestling.predictor.saved import load

_REQUEST = "nestling.csv"


class RefusedError(MlflowException, ValueError):
    """MLflow's server passes on the message of its own errors, and of no others."""


class Pyfunc:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor

    def predict(self, model_input: Any, params: dict | None = None) -> pd.DataFrame:
        if request := getattr(model_input, "attrs", {}).get(_REQUEST):
            # In a table of one column, an empty line is a patient.
            is_wide = model_input.shape[1] > 1
            model_input = pd.read_csv(
                io.StringIO(request), dtype=str, keep_default_na=False, skip_blank_lines=is_wide
            )
        try:
            answer = self._predictor.predict(model_input, (params or {}).get("extrapolate", False))
        except NestlingError as error:
            raise RefusedError.invalid_parameter_value(str(error)) from None
        if answer["predicted"].isna().any():
            # MLflow would write NaN, which is not JSON. The gaps of these types become null.
            probabilities = answer.columns[1:-1]
            answer = answer.astype(dict.fromkeys(probabilities, "Float64"))
            answer["predicted"] = answer["predicted"].convert_dtypes(convert_integer=False)
        if self._predictor.caution:  # a server's client sees no warning, only the answer
            answer["warning"] = self._predictor.caution
        return answer

    def get_raw_model(self) -> Predictor:
        """What MLflow's `PyFuncModel.get_raw_model` returns."""
        return self._predictor


def _load_pyfunc(path: str) -> Pyfunc:
    """The entry point that `mlflow.pyfunc` calls."""
    _keep_csv_requests()
    _keep_tables_whole()
    predictor = load(Path(path))
    if predictor.caution:
        warnings.warn(predictor.caution, stacklevel=2)
    return Pyfunc(predictor)


@cache
def _keep_tables_whole() -> None:
    """Have MLflow pass this model its table as it came, for the guard to check.

    To enforce a signature, MLflow rebuilds the table cell by cell. That drops a column whose name
    has other case or stray spaces, widens float32, and loses a CSV's text. Other models, which
    have other loader modules, see no change.
    """
    namespace = vars(import_module("mlflow.pyfunc"))
    validate = namespace["_validate_prediction_input"]

    @wraps(validate)
    def validate_others(
        data: Any, params: Any, input_schema: Any, params_schema: Any, flavor: Any = None
    ) -> Any:
        columns = None if flavor == __name__ else input_schema
        return validate(data, params, columns, params_schema, flavor)

    namespace["_validate_prediction_input"] = validate_others


def _keep_csv_requests() -> None:
    """Have MLflow's server attach a CSV request's text to the table that it makes of it.

    Its parser turns the category `None` into a gap and `0389` into 389, and no signature or
    setting stops that. The table itself is left as it was, so other models see no change.
    """
    from mlflow.pyfunc import scoring_server

    parse = scoring_server.parse_csv_input
    if getattr(parse, "keeps_text", False):
        return

    @wraps(parse)
    def parse_and_keep(csv_input: Any, schema: Any = None) -> pd.DataFrame:
        is_stream = hasattr(csv_input, "read")
        text = csv_input.read() if is_stream else Path(csv_input).read_bytes()
        text = text.decode() if isinstance(text, bytes) else text
        table = parse(io.StringIO(text), schema)
        table.attrs[_REQUEST] = text
        return table

    vars(parse_and_keep)["keeps_text"] = True
    scoring_server.parse_csv_input = parse_and_keep
