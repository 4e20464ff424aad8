"""The backup archive. docs/backup.md describes it."""
