# @package _global_
# The first article's network, 784-20-10, which the defaults describe.
hidden: 20
act: sigmoid
lr: 0.2
init: alternating
init_scale: 0.5
loss: half_sse
epochs: 1
batch: 1
