# @package _global_
defaults:
  - override /recipe: dense100

epochs: 3
question: When does ReLU die, and does a leak or a better start save it?
hydra:
  sweeper:
    params:
      act: relu,leaky_relu
      out_act: auto,identity
      init: uniform,he
      lr: 0.0001,0.001,0.01
