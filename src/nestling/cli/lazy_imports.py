"""On Python 3.15, the command loads only those parts of MLflow and SciPy that it uses.

This changes the whole process, so the Python API leaves it to its host. An import that is there
for its side effect must not wait, so check these rules whenever MLflow's pin moves.
"""

import sys

IN_ORDER = "mlflow.protos"
"""Each of these modules registers its messages, and needs the earlier ones to have done so."""


def import_lazily() -> None:
    if sys.version_info >= (3, 15):
        sys.set_lazy_imports_filter(_may_wait)
        sys.set_lazy_imports("all")


def _may_wait(importer: str | None, imported: str, names: object) -> bool:
    library = (importer or "").partition(".")[0]
    if library == "sklearn":
        return imported.partition(".")[0] == "scipy"
    return library == "mlflow" and not any(
        each.startswith(IN_ORDER) for each in (str(importer), imported)
    )
