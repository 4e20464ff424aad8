"""Review pages for what the tidying tools found. Nothing changes until the user says so."""
