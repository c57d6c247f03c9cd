"""Where config files are: Nestling's own folders, and folders of the same names where you work."""

from pathlib import Path
from typing import NamedTuple

GROUPS = (
    "dataset",
    "model",
    "space",
    "sampler",
    "impute",
    "transform",
    "scale",
    "prefilter",
    "resample",
    "select",
    "reduce",
    "compute",
    "experiment",
)
PRIMARY = "nestling"
CONFIG_DIR, CONFIG_NAME = "--config-dir", "--config-name"
"""These travel among the overrides, so that whatever repeats a job repeats them too."""
_OWN_FOLDERS = {"space": "search_spaces", "experiment": "experiments"}
_PACKAGE = Path(__file__).parents[1]
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


class Root(NamedTuple):
    folder: Path
    is_flat: bool = False
    """Its groups lie directly in it, as Hydra has them, and not in `conf/` and its neighbours."""

    def place(self, config_path: str) -> Path:
        """Where a Hydra config path, such as `space/svm`, lies."""
        group, _, name = config_path.partition("/")
        if self.is_flat:
            return self.folder / config_path
        if group in _OWN_FOLDERS:
            return self.folder / _OWN_FOLDERS[group] / name
        return self.folder / "conf" / config_path


def roots(config_dir: str | None = None) -> list[Root]:
    """The folders to search. Of two files with one name, that in the earlier folder wins."""
    given = []
    if config_dir is not None:
        folder = Path(config_dir).expanduser().resolve()
        given = [Root(folder, is_flat=True), Root(folder)]
        given += [Root(folder.parent)] if folder.name == "conf" else []
    return list(dict.fromkeys([*given, Root(Path.cwd()), Root(BUNDLED)]))


def choices(group: str, config_dir: str | None = None) -> dict[str, Path]:
    files = [file for root in roots(config_dir)[::-1] for file in root.place(group).glob("*.yaml")]
    return dict(sorted({file.stem: file for file in files}.items()))


class Place(NamedTuple):
    """Where a job finds its models and spaces. `conf/model/TASK/` has a task's own versions."""

    config_dir: str | None
    task: str

    def choices(self, group: str) -> dict[str, Path]:
        folders = [root.place(group) for root in roots(self.config_dir)[::-1]]
        files = [
            f for each in folders for at in (each, each / self.task) for f in at.glob("*.yaml")
        ]
        return {file.stem: file for file in files}

    def option(self, group: str, name: str) -> str:
        """The choice as Hydra must be given it."""
        file = self.choices(group).get(name)
        return f"{self.task}/{name}" if file and file.parent.name == self.task else name
