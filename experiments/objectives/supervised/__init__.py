"""What the network and estimators share, since both learn from `data`: splits, metrics and evaluation."""
