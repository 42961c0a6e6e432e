"""Training as a generator, which can be pruned, and which resumes from its checkpoint if it is killed."""

import torch
from digits import network, train_epoch, validate

from experiments import trial_dir


def train(lr, weight_decay, dropout, width, depth, epochs=10, seed=0):
    torch.manual_seed(seed)
    model = network(width, depth, dropout)
    optimizer = torch.optim.AdamW(model.parameters(), lr, weight_decay=weight_decay)
    checkpoint, history = trial_dir() / "checkpoint.pt", []
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        torch.set_rng_state(saved["rng"])
        history = saved["history"]
    yield from history  # so that a resumed trial has its whole curve

    while len(history) < epochs:
        train_epoch(model, optimizer)
        history.append(validate(model))
        state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "rng": torch.get_rng_state()}
        draft = checkpoint.with_suffix(".part")  # so that a kill cannot leave half a checkpoint
        torch.save(state | {"history": history}, draft)
        draft.replace(checkpoint)
        yield history[-1]
