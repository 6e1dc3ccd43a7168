"""Samplers that draw only the first rows of a band matrix, as many as the wanted values need."""
