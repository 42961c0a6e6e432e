"""What a run measured."""

from dataclasses import dataclass, field

from mlpcore.health import LayerHealth


@dataclass
class History:
    scores: dict[str, float] = field(default_factory=dict)  # train_loss, val_acc, ...; empty if it diverged
    curve: dict[str, list[float]] = field(default_factory=dict)  # train_* are running means
    health_before: list[LayerHealth] = field(default_factory=list)
    health_after: list[LayerHealth] = field(default_factory=list)
    examples: int = 0
    diverged: bool = False
    seconds: float = 0.0
