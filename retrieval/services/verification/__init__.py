"""Checking the stored data, and repairing what can be made again."""
