# @package _global_
defaults:
  - override /recipe: tabular
question: Which network suits this table, and does it beat boosted trees?
folds: 5
seeds: 5
baselines: true
# Sharp steps, held back firmly for a small or noisy table and lightly for a large one; then smooth curves.
zip: [inputs, act, weight_decay]
hydra:
  sweeper:
    params:
      inputs: piecewise,piecewise,robust
      act: relu,relu,silu
      weight_decay: 0.3,0.03,0.1
