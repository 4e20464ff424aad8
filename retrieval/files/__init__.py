"""Reading and writing users' files: folders and ZIPs, sheets, and backups. No Django."""
