# The best expected return from 20 made-up assets, with risk capped. Each column of the table is a vector.
# Run: psoengine tune examples/portfolio_return.yaml
name: portfolio-return
objective:
  kind: formula
  dataset: assets.csv
  expression: weights @ expected
  metrics:
    risk: sqrt((weights @ market_risk)**2 + sum((weights * own_risk)**2))
space:
  weights: {type: simplex, size: 20}
direction: maximize
constraints: ["risk <= 0.15"]
stop: {trials: 100000}
