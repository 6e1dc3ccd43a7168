"""Populations, and the samplers that draw from them."""

from hdlss_sim.models.kinds import covariance, cross_covariance, double_wishart, factor, supervised
from hdlss_sim.models.model import Model

MODELS: dict[str, Model] = {
    "spiked_cross_covariance": Model(cross_covariance.spiked, center=True),
    "spherical_cross_covariance": Model(cross_covariance.spherical, center=True),
    "cross_covariance": Model(cross_covariance.general, center=True),
    "covariance": Model(covariance.covariance, center=False),
    "double_wishart": Model(double_wishart.double_wishart, center=False),
    "factor_model": Model(factor.factor_model, center=False),
    "regression": Model(supervised.regression, center=True),
    "two_class": Model(supervised.two_class, center=True),
}
