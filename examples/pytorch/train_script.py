"""An ordinary training script, which knows nothing of mlp-sweep."""

import argparse
from pathlib import Path

import torch
from digits import network, train_epoch, validate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--lr", type=float, default=0.01)
parser.add_argument("--weight-decay", type=float, default=0.0)
parser.add_argument("--dropout", type=float, default=0.0)
parser.add_argument("--width", type=int, default=64)
parser.add_argument("--depth", type=int, default=1)
parser.add_argument("--epochs", type=int, default=10)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", type=Path, default=Path())
args = parser.parse_args()

torch.manual_seed(args.seed)
model = network(args.width, args.depth, args.dropout)
optimizer = torch.optim.AdamW(model.parameters(), args.lr, weight_decay=args.weight_decay)
for epoch in range(1, args.epochs + 1):
    train_epoch(model, optimizer)
    scores = validate(model)
    print(f"epoch {epoch}  val_loss: {scores['val_loss']:.6f}  val_acc: {scores['val_acc']:.2%}")
torch.save({"model": model.state_dict()}, args.out / "checkpoint.pt")
