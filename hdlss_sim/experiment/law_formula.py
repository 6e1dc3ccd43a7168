"""The public name of the builder of laws."""

from hdlss_sim.formulas.distributions.building import law_from as law_from
