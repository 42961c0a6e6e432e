# @package _global_
act: tanh
lr: 0.004
question: Does taking tanh's slope wrongly, as the first article's program does, hurt or help?
hydra:
  sweeper:
    params:
      tanh_grad: exact,twice
      init: minstd,alternating,glorot
