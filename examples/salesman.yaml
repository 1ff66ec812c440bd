# The shortest round trip through 30 made-up cities.
# Run: psoengine tune examples/salesman.yaml
name: salesman
objective:
  kind: formula
  dataset: cities.csv
  expression: sum(hypot(x[tour] - x[roll(tour, 1)], y[tour] - y[roll(tour, 1)]))
space:
  tour: {type: permutation, size: 30}
stop: {trials: 50000}
