"""What users do, a package each. Pages, API routes, commands and tasks all call these."""
