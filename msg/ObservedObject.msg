# One row of the observation table, without labels.

bool attended     # True for the scene's attended object.
float64[] values  # One for each entry of Observation.columns, in the extractor's units. NaN for an unobserved modality.
