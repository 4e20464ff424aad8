"""Writing a backup, and restoring one."""
