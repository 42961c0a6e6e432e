# @package _global_
question: How many hidden nodes are best, and do more overfit?
hydra:
  sweeper:
    params:
      hidden: 10,20,40,80,160,320
      init: alternating,glorot
