"""Metrics, the run directory and the report."""
