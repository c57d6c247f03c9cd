"""Which column plays which part: the target, the patient, a feature or a carried column."""
