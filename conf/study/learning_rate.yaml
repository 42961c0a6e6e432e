# @package _global_
question: How high or low can the learning rate go before it hurts?
hydra:
  sweeper:
    params:
      lr: 0.004,0.02,0.05,0.1,0.2,0.5,1,2
