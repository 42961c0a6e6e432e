"""The data and the PyTorch network that both examples train: scikit-learn's 8×8 digits."""

import torch
from sklearn.datasets import load_digits
from torch import nn

N_TRAIN = 1200  # of 1,797. The rest validate
BATCH = 64

_digits = load_digits()
IMAGES, LABELS = torch.tensor(_digits.data / 16, dtype=torch.float32), torch.tensor(_digits.target)


def network(width, depth, dropout=0.0):
    layers = []
    for n_inputs in [64] + [width] * (depth - 1):
        layers += [nn.Linear(n_inputs, width), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Linear(width, 10))


def train_epoch(model, optimizer):
    model.train()
    for batch in torch.randperm(N_TRAIN).split(BATCH):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(IMAGES[batch]), LABELS[batch]).backward()
        optimizer.step()


@torch.no_grad()
def validate(model):
    logits, labels = model.eval()(IMAGES[N_TRAIN:]), LABELS[N_TRAIN:]
    return {
        "val_loss": nn.functional.cross_entropy(logits, labels).item(),
        "val_acc": (logits.argmax(1) == labels).float().mean().item(),
    }
