"""The figures of an experiment, from its dataset."""
