"""The web server that `cbir serve` runs."""
