"""Extracts observation tables from images, videos and bags."""
