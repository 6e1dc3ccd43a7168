"""Building and running one cell: its records, its variables and its identity."""
