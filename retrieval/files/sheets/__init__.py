"""CSV files, and the labels in them."""
