"""Moved to models.decompositions.reduction."""

from hdlss_sim.models.decompositions.reduction import joined, plenty, reduced_noise, triangular

__all__ = ["joined", "plenty", "reduced_noise", "triangular"]
