"""The former name of a draw's decompositions; use models.draw.Drawn."""

from dataclasses import dataclass
from typing import Any

from hdlss_sim.models.draw import cross_rank, rank

__all__ = ["Analysis", "cross_rank", "rank"]


@dataclass(eq=False)
class Analysis:
    draw: Any

    def __getattr__(self, name: str) -> Any:
        return getattr(self.draw, "canonical" if name == "roots" else name)
