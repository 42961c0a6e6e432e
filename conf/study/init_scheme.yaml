# @package _global_
question: Is it the scheme of the starting weights that matters, or their scale?
hydra:
  sweeper:
    params:
      init: positive,uniform,alternating,normal
      init_scale: 0.1,0.5,1
