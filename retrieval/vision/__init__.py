"""Pictures in, vectors and rankings out. Nothing here knows of Django."""
