"""report.html: a self-contained page that explains one run."""
