"""Formulas: their grammar, and their values in float64."""
