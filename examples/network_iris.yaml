# The swarm itself trains a 4-5-3 perceptron on Iris. `psoengine predict` runs the saved model.
# Run: psoengine tune examples/network_iris.yaml
name: network-iris
objective: {kind: network, dataset: "builtin:iris", hidden: 5, scoring: accuracy}
stop: {trials: 30000}
