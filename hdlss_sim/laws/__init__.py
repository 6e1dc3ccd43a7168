"""Limit and exact laws of random matrix theory, frozen as in SciPy, and their constants."""

from collections.abc import Callable

from hdlss_sim.laws.airy_edge import airy, jacobi_edge_function
from hdlss_sim.laws.constants import (
    jacobi_center,
    jacobi_logit_center,
    jacobi_logit_scale,
    jacobi_scale,
    jacobi_smallest_center,
    jacobi_smallest_logit_center,
    jacobi_smallest_logit_scale,
    jacobi_smallest_scale,
    johnstone_center,
    johnstone_scale,
    marchenko_pastur_lower_edge,
    marchenko_pastur_upper_edge,
    wachter_lower_edge,
    wachter_upper_edge,
    wishart_center,
    wishart_scale,
    wishart_smallest_log_center,
    wishart_smallest_log_scale,
)
from hdlss_sim.laws.cross import cross_center, cross_scale, cross_spectrum
from hdlss_sim.laws.inner_product import abs_normal_inner_product, normal_inner_product
from hdlss_sim.laws.largest_root import jacobi_largest_root, wishart_largest_root
from hdlss_sim.laws.law import Law
from hdlss_sim.laws.outliers import (
    canonical_spike_limit,
    cross_spike_limit,
    cross_spike_overlap,
    signal_limit,
    signal_overlap,
    spike_limit,
    spike_overlap,
)
from hdlss_sim.laws.soft_edge import tracy_widom
from hdlss_sim.laws.spectrum import marchenko_pastur, wachter

LAWS: dict[str, Callable[..., Law]] = {
    function.__name__: function
    for function in (
        tracy_widom,
        marchenko_pastur,
        wachter,
        cross_spectrum,
        wishart_largest_root,
        jacobi_largest_root,
        normal_inner_product,
        abs_normal_inner_product,
    )
}

CONSTANTS: dict[str, Callable[..., float]] = {
    function.__name__: function
    for function in (
        wishart_center,
        wishart_scale,
        johnstone_center,
        johnstone_scale,
        wishart_smallest_log_center,
        wishart_smallest_log_scale,
        jacobi_center,
        jacobi_scale,
        jacobi_logit_center,
        jacobi_logit_scale,
        jacobi_smallest_center,
        jacobi_smallest_scale,
        jacobi_smallest_logit_center,
        jacobi_smallest_logit_scale,
        cross_center,
        cross_scale,
        spike_limit,
        spike_overlap,
        signal_limit,
        signal_overlap,
        canonical_spike_limit,
        cross_spike_limit,
        cross_spike_overlap,
        marchenko_pastur_lower_edge,
        marchenko_pastur_upper_edge,
        wachter_lower_edge,
        wachter_upper_edge,
        airy,
        jacobi_edge_function,
    )
}

__all__ = [
    "CONSTANTS",
    "LAWS",
    "Law",
    "abs_normal_inner_product",
    "airy",
    "canonical_spike_limit",
    "cross_center",
    "cross_scale",
    "cross_spectrum",
    "cross_spike_limit",
    "cross_spike_overlap",
    "jacobi_center",
    "jacobi_edge_function",
    "jacobi_largest_root",
    "jacobi_logit_center",
    "jacobi_logit_scale",
    "jacobi_scale",
    "jacobi_smallest_center",
    "jacobi_smallest_logit_center",
    "jacobi_smallest_logit_scale",
    "jacobi_smallest_scale",
    "johnstone_center",
    "johnstone_scale",
    "marchenko_pastur",
    "marchenko_pastur_lower_edge",
    "marchenko_pastur_upper_edge",
    "normal_inner_product",
    "signal_limit",
    "signal_overlap",
    "spike_limit",
    "spike_overlap",
    "tracy_widom",
    "wachter",
    "wachter_lower_edge",
    "wachter_upper_edge",
    "wishart_center",
    "wishart_largest_root",
    "wishart_scale",
    "wishart_smallest_log_center",
    "wishart_smallest_log_scale",
]
