"""Each site is left out in turn, and tested by a model that was tuned and fitted on the others."""

from collections.abc import Iterator

import numpy as np

from nestling.data.dataset import Dataset, Levels
from nestling.data.wording import count
from nestling.errors import NestlingError
from nestling.nested.designs.design import FollowsColumn, Splittable
from nestling.nested.designs.splits import Split, TooFewError, blocks_by_class, holds_all, purged

MOST_TRANSFERS = 0.1
"""If more of the patients lie at several sites, the sites probably reuse each other's ids."""


class BySite(FollowsColumn):
    name = "by_site"
    role = "site"
    part = "site"
    reads = ("outer",)  # It caps the size of a block of copied rows.

    def outer_splits(self, rows: Splittable, seed: list[int]) -> list[Split]:
        sites, everything = rows.dataset.carried["site"], np.arange(len(rows.strata))
        self._refuse_shared_ids(rows.dataset)
        splits = [_leaving_out(sites, site, everything, rows) for site in range(sites.max() + 1)]
        is_sound = all(holds_all(rows.strata, split.train) for split in splits)
        if not is_sound or not _whole_sites(rows, everything).any():
            raise NestlingError(
                f"protocol=by_site needs every class at one site of '{self.column}' or more, and "
                "among the others whichever site is left out."
            )
        return splits

    def inner_splits(self, rows: Splittable, train: np.ndarray, seed: list[int]) -> list[Split]:
        """Whole sites too, so that tuning and calibration also aim at a new site."""
        if not self._tunes_by_site(rows):
            return super().inner_splits(rows, train, seed)
        is_whole = _whole_sites(rows, train)
        n_folds = min(self.cv.inner, int(is_whole.sum()))
        # Sites with every class are dealt first, so that each fold gets one.
        order = np.lexsort((np.random.default_rng(seed).random(len(is_whole)), ~is_whole))
        folds = (np.argsort(order) % max(n_folds, 1))[rows.dataset.carried["site"]]
        splits = [_leaving_out(folds, fold, train, rows) for fold in range(n_folds)]
        if n_folds < 2 or not all(holds_all(rows.strata, split.train) for split in splits):
            raise TooFewError
        return splits

    def studies(self, outer: list[Split]) -> Iterator[tuple[str, list[Split]]]:
        for split in outer:
            yield f"site {split.fold}", [split]

    def parts(self, dataset: Dataset, rows: np.ndarray, fold: np.ndarray) -> Levels:
        return Levels(fold, dataset.carried_labels["site"])

    def tuning_in_words(self, rows: Splittable) -> str:
        is_by_site = self._tunes_by_site(rows)
        return "site-wise cross-validation" if is_by_site else super().tuning_in_words(rows)

    def in_words(self) -> str:
        return f"leaving out each site of “{self.column}” in turn, from tuning too"

    def in_brief(self) -> str:
        return f"each site of '{self.column}' left out"

    def _tunes_by_site(self, rows: Splittable) -> bool:
        return bool(_whole_sites(rows, np.arange(len(rows.strata))).sum() >= 3)

    def _refuse_shared_ids(self, dataset: Dataset) -> None:
        if dataset.groups is None:
            return
        n_sites = (blocks_by_class(dataset.carried["site"], dataset.groups) > 0).sum(axis=1)
        if (n_sites > 1).mean() > MOST_TRANSFERS:
            raise NestlingError(
                f"The rows of {count((n_sites > 1).sum(), 'patient')} lie at several sites of "
                f"'{self.column}'. If each site numbers its own patients, put the site into their "
                "ids. If they did move, give each patient one site."
            )


def _leaving_out(parts: np.ndarray, part: int, among: np.ndarray, rows: Splittable) -> Split:
    is_test = parts[among] == part
    return purged(Split(among[~is_test], among[is_test], 0, part), rows.blocks)


def _whole_sites(rows: Splittable, among: np.ndarray) -> np.ndarray:
    """For each site, whether it has every class among these rows."""
    sites = rows.dataset.carried["site"]
    held = np.zeros((sites.max() + 1, rows.strata.max() + 1), bool)
    known = among[rows.strata[among] >= 0]
    held[sites[known], rows.strata[known]] = True
    return np.asarray(held.all(axis=1))
