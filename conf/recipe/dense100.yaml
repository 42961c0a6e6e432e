# @package _global_
# The second article's network, 784-100-10, trained for 50 epochs.
hidden: 100
act: sigmoid
lr: 0.1
loss: sse
epochs: 50
batch: 1
# The article states neither its init nor its pixel scale. These fit its first loss and its ReLU result.
init: uniform
init_scale: 1
inputs: unit
