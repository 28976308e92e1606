"""Segments an image into object masks."""
