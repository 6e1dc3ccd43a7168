from hdlss_sim.store.tally import described as described
