"""The observation table, its thumbnails and fitted parameters, and synthetic data."""
