# @package _global_
# One wide layer, on images under affine distortion. A seed takes about a minute, so add seeds=1.
hidden: 800
act: relu
init: he
loss: cross_entropy
optimizer: adam
lr: 0.002
weight_decay: 0.05
schedule: cosine
batch: 128
epochs: 30
inputs: unit
augment: affine
