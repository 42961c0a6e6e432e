# @package _global_
# The lowest MNIST error that the project knows. A seed takes over two minutes, so add seeds=1.
hidden: [640, 480, 320]
act: relu
init: he
loss: cross_entropy
optimizer: adam
lr: 0.002
weight_decay: 0.05
schedule: cosine
batch: 256
epochs: 90
inputs: unit
augment: elastic
