# The shortest schedule for 6 jobs, each of which visits 6 machines in its own order.
# Run: psoengine tune examples/job_shop.yaml
name: job-shop
objective: {kind: python, function: "job_shop:makespan"}
space:
  order: {type: permutation, size: 36}
stop: {trials: 20000}
