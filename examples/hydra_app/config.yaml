seed: 0
optim:
  lr: 0.01
  steps: 200
