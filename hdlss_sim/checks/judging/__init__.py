"""Applying the checks of an experiment to its dataset."""
