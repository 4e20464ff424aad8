"""The files that users bring and take away: folders, ZIPs and tables."""
