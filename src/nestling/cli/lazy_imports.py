"""On Python 3.15, the command loads only those parts of two large libraries that it uses.

This changes the whole process, so the Python API leaves it to its host.
"""

import sys

LIBRARIES = ("mlflow", "sklearn")
"""Both are pinned to the releases that were tested in this way."""
IN_ORDER = "mlflow.protos"
"""Each of these modules registers its messages, and needs the earlier ones to have done so."""


def import_lazily() -> None:
    if sys.version_info >= (3, 15):
        sys.set_lazy_imports_filter(_may_wait)
        sys.set_lazy_imports("all")


def _may_wait(importer: str | None, imported: str, names: object) -> bool:
    if importer is None or importer.startswith(IN_ORDER) or imported.startswith(IN_ORDER):
        return False
    return importer.partition(".")[0] in LIBRARIES
