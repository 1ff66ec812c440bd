# A perceptron's width and learning rate, by cross-validation.
# Run: psoengine tune examples/iris_mlp.yaml
name: iris-mlp
objective: {kind: model, dataset: "builtin:iris", estimator: mlp, scoring: accuracy, cv: 3}
space:
  hidden_layer_sizes: {type: int, low: 10, high: 200}
  learning_rate_init: {type: float, low: 1e-5, high: 0.1, log: true}
stop: {trials: 40}
