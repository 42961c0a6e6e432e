# @package _global_
# A good start on any data: ReLU, cross-entropy and AdamW.
hidden: 128
act: relu
init: glorot
loss: cross_entropy
optimizer: adam
lr: 0.005
weight_decay: 0.05
schedule: cosine
batch: 32
epochs: 40
