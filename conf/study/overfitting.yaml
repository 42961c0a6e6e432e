# @package _global_
defaults:
  - override /recipe: modern

# Every epoch has the same number of updates, so that only the number of different rows varies.
min_rows: 6400
epochs: 10
seeds: 5
question: How much does a network overfit few rows, and do more rows or dropout help?
hydra:
  sweeper:
    params:
      train_rows: 100,400,1600,6400
      dropout: 0,0.5
