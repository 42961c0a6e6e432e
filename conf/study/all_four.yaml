# @package _global_
question: Of width, activation, starting weights and rate, which matters most?
hydra:
  sweeper:
    params:
      hidden: 10,20,80
      act: sigmoid,tanh
      init: alternating,uniform,glorot
      lr: 0.004,0.02,0.2
