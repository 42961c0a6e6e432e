"""The record of one training run: final scores, learning curve and diagnostics."""

from dataclasses import dataclass, field

from mlpcore.health import LayerHealth, Snapshot


@dataclass
class History:
    """What `training.train` measured.

    Attributes:
        scores: the final scores, such as "train_loss" and "val_acc". It is empty if training diverged.
        curve: a list for each score, and one for "examples" seen, with an entry for each point of the learning curve.
            The training loss, accuracy and RMSE are running means since the previous point.
        health_before: the diagnostics of each layer before training.
        health_after: the diagnostics of each layer after training. It is empty if training diverged.
        examples: the number of training examples seen, over all epochs.
        diverged: whether a loss or score became NaN or infinite.
        seconds: the time spent training, without scoring.
        snapshots: the layers before training and, under `monitor`, at each point of the learning curve. Without it, a
            network of `training.DEEP` hidden layers or more has one before and one after, and any other has none.
    """

    scores: dict[str, float] = field(default_factory=dict)
    curve: dict[str, list[float]] = field(default_factory=dict)
    health_before: list[LayerHealth] = field(default_factory=list)
    health_after: list[LayerHealth] = field(default_factory=list)
    examples: int = 0
    diverged: bool = False
    seconds: float = 0.0
    snapshots: list[Snapshot] = field(default_factory=list)
