# @package _global_
question: Does a rate that falls during training beat a constant one?
hydra:
  sweeper:
    params:
      schedule: constant,linear,cosine,step
      lr: 0.05,0.1,0.2,0.5,1
