# @package _global_
defaults:
  - override /recipe: dense100

epochs: 3
lr: 0.0001
question: Is an output for each class better than one output for the class number?
hydra:
  sweeper:
    params:
      target: onehot,scalar
      act: relu,leaky_relu
      init: uniform,he
