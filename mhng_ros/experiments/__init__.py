"""The job runner, parameter sweeps and the papers' experiments."""
