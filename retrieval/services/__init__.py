"""One use case a module. Pages, API routes, commands and tasks all call these."""
