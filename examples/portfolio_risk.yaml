# The least risk from 20 made-up assets, for a given expected return. Each column of the table is a vector.
# Run: psoengine tune examples/portfolio_risk.yaml
name: portfolio-risk
objective:
  kind: formula
  dataset: assets.csv
  expression: sqrt((weights @ market_risk)**2 + sum((weights * own_risk)**2))
  metrics:
    expected_return: weights @ expected
space:
  weights: {type: simplex, size: 20}
constraints: ["expected_return >= 0.09"]
stop: {trials: 100000}
