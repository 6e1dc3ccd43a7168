"""The built-in models: each is a function from its parameters to a Population."""
