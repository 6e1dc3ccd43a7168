"""The public name of the reader of formulas."""

from hdlss_sim.formulas.evaluation import parse as parse
