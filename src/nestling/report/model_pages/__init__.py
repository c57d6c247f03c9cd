"""The pages on one registered model: its card, its calculator and its validation."""
