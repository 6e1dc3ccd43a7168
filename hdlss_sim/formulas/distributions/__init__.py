"""Law formulas: the distribution of a formula of random variables."""
