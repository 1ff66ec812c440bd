# Your own training loop, stopped early when it trails, and resumed if its worker dies.
# Run: psoengine tune examples/training_loop.yaml
name: training-loop
objective: {kind: python, function: "training_loop:train"}
space:
  learning_rate: {type: float, low: 1e-5, high: 0.3, log: true}
  l2: {type: float, low: 1e-6, high: 10, log: true}
  width: {type: int, low: 8, high: 128, log: true}
  batch_size: {type: int, low: 32, high: 512, log: true}
stop: {trials: 60}
