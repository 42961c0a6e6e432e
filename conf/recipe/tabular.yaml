# @package _global_
# For tables, of classes or of amounts. study=tabular tries a few settings around it.
inputs: piecewise
gain_rate: 4
hidden: [64, 64]
act: relu
init: lecun
loss: cross_entropy
optimizer: adam
lr: 0.015
weight_decay: 0.3
schedule: cosine
batch: 64
epochs: 80
min_rows: 800
keep_best: true
