# @package _global_
init: glorot
loss: cross_entropy
batch: 16
lr: 0.1
epochs: 3
monitor: true
seeds: 5
question: Does a deeper network learn better, and when do its gradients vanish?
hydra:
  sweeper:
    params:
      act: sigmoid,relu
      hidden: 30,[30,30],[30,30,30,30],[30,30,30,30,30,30,30,30]
