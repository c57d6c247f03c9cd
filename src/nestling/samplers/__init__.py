"""Population samplers for any Optuna study. They need only Optuna, NumPy and SciPy."""

from nestling.samplers.cuckoo import CuckooSampler
from nestling.samplers.cuckoo_pso import CuckooPSOSampler
from nestling.samplers.genetic import GeneticSampler
from nestling.samplers.pso import PSOSampler

__all__ = ["CuckooPSOSampler", "CuckooSampler", "GeneticSampler", "PSOSampler"]
