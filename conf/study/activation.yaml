# @package _global_
question: Which activation is best, once each has its own rate and output layer?
hydra:
  sweeper:
    params:
      act: sigmoid,tanh,relu,leaky_relu
      out_act: auto,sigmoid
      lr: 0.004,0.02,0.2
