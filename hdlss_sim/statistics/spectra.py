"""Moved to models.decompositions.batches."""

from hdlss_sim.models.decompositions.batches import sum_of_squares

__all__ = ["sum_of_squares"]
