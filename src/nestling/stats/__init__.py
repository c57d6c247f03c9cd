"""Metrics, their intervals, and comparisons between jobs."""
