"""The default learner: stochastic EM on one word for each scene, which the agents share."""
