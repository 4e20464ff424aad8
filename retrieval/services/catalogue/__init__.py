"""Collections, their categories and labels, and the bin."""
