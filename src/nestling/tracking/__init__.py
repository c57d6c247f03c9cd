"""Results to MLflow and back, and the model registry."""
