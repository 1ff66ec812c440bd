# A Perl program as the objective. Each {{name}} becomes that parameter's value.
# Run: psoengine tune examples/other_language.yaml
name: other-language
objective:
  kind: command
  command: [perl, controller.pl, "{{proportional}}", "{{integral}}", "{{derivative}}"]
space:
  proportional: {type: float, low: 0.1, high: 100, log: true}
  integral: {type: float, low: 0.1, high: 100, log: true}
  derivative: {type: float, low: 0.1, high: 30, log: true}
constraints: ["overshoot <= 0.02"]
stop: {trials: 80}
