"""Measuring methods against a collection's labels."""
