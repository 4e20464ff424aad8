"""Results in forms fit to publish: charts, LaTeX tables and TREC files. No Django."""
