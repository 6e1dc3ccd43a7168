from hdlss_sim.runner.limits import *  # noqa: F403
