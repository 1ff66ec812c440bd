"""A perceptron whose weights the swarm itself trains."""
