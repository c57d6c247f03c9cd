"""What a fitted model does with each feature: contributions, an equation and a points score."""
