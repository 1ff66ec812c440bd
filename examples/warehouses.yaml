# Which of 4 warehouses serves each of 30 customers, at least cost and within their capacities.
# Run: psoengine tune examples/warehouses.yaml
name: warehouses
objective: {kind: python, function: "warehouses:cost"}
space:
  warehouse: {type: categorical, choices: [0, 1, 2, 3], size: 30}
constraints: ["overload <= 0"]
stop: {trials: 50000}
