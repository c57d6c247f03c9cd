"""Where config files are: Nestling's own folders, and folders of the same names where you work."""

from pathlib import Path

GROUPS = (
    "dataset",
    "model",
    "space",
    "sampler",
    "resample",
    "reduce",
    "select",
    "compute",
    "experiment",
)
PRIMARY = "nestling"
_OWN_FOLDERS = {"space": "search_spaces", "experiment": "experiments"}

_PACKAGE = Path(__file__).parents[1]
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


def roots() -> list[Path]:
    """The first wins."""
    return list(dict.fromkeys([Path.cwd(), BUNDLED]))


def location(config_path: str) -> str:
    """Where a Hydra config path, such as `space/svm`, lies under a root."""
    group, _, name = config_path.partition("/")
    return f"{_OWN_FOLDERS[group]}/{name}" if group in _OWN_FOLDERS else f"conf/{config_path}"


def choices(group: str) -> dict[str, Path]:
    files = [file for root in reversed(roots()) for file in (root / location(group)).glob("*.yaml")]
    return dict(sorted({file.stem: file for file in files}.items()))
