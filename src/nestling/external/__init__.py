"""A fitted model on an outside cohort."""
