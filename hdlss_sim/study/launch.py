from hdlss_sim.study.run import Options as Options
