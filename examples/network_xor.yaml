# The swarm itself trains a 2-4-1 perceptron on XOR. With four rows, none is held out.
# Run: psoengine tune examples/network_xor.yaml
name: network-xor
objective: {kind: network, dataset: xor.csv, target: xor, hidden: 4, test_size: 0}
stop: {trials: 30000, target: 0.001}
