# Two objectives: the result is every forest that no other beats on both.
# Run: psoengine tune examples/accuracy_and_size.yaml
name: accuracy-and-size
objective: {kind: model, dataset: "builtin:wine", estimator: extra_trees, scoring: accuracy, cv: 3}
space:
  n_estimators: {type: int, low: 1, high: 60, log: true}
  max_depth: {type: int, low: 1, high: 8}
directions: {score: maximize, model_bytes: minimize}
stop: {trials: 60}
