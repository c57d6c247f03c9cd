"""Turn a file, a dataset's name or a DataFrame into a checked Dataset."""
