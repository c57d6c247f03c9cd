"""The named datasets: where each comes from, and the one that is made from signals."""
