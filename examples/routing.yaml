# Vans of limited capacity serve 12 customers from one depot.
# Run: psoengine tune examples/routing.yaml
name: routing
objective: {kind: python, function: "routing:distance"}
space:
  order: {type: permutation, size: 12}
stop: {trials: 20000}
