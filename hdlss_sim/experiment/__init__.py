"""The experiment file: its schema, its sweep and parameters, and loading it."""
