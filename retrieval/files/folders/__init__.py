"""Folders and ZIPs as streams of named files."""
