# A damped wave fitted to made-up readings. `t` and `y` are the table's columns.
# Run: psoengine tune examples/curve_fit.yaml
name: curve-fit
objective:
  kind: formula
  dataset: readings.csv
  expression: mean((height * exp(-decay * t) * cos(frequency * t + phase) - y)**2)
space:
  height: {type: float, low: 0, high: 10}
  decay: {type: float, low: 0, high: 3}
  frequency: {type: float, low: 0, high: 15}
  phase: {type: float, low: -3.1416, high: 3.1416}
stop: {trials: 20000}
