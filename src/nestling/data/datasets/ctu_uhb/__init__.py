"""Fetal heart rate records in the layout of the CTU-UHB database, as a table of windows."""

from nestling.data.datasets.ctu_uhb.extracted import table

__all__ = ["table"]
