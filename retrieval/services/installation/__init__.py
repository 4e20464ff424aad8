"""Opening an installation, and clearing away what has expired in it."""
