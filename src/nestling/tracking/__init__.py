"""Write results to MLflow and read them back, and keep the model registry."""
