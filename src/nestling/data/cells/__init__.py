"""What cells mean. Training and the saved predictor both read them by these rules."""
