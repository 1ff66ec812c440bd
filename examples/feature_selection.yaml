# The best 5 of 30 measurements, chosen together with the estimator's settings.
# Run: psoengine tune examples/feature_selection.yaml
name: feature-selection
objective: {kind: model, dataset: "builtin:breast_cancer", estimator: linear, most_features: 5}
stop: {trials: 150}
