"""Diagnosing vanishing and exploding gradients in a deep network, from their sizes by layer."""

from experiments.objectives.mlp.classification_diagnosis import Diagnosis
from mlpcore.health import Snapshot
from mlpcore.history import History
from mlpcore.training import DEEP

# Limits on the gradient at the first hidden layer, as a multiple of that at the output layer.
VANISHING = 0.01
EXPLODING = 10
CAUSES = ("vanishing_gradients", "exploding_gradients")


def with_gradients(found: Diagnosis, history: History) -> Diagnosis:
    """Replace a fault by its deeper cause, if the gradients show one. A network that trained well is left alone."""
    if len(history.health_before) <= DEEP or found.cause in ("healthy", "overfit", "identical_units"):
        return found
    if not history.snapshots:
        return found._replace(evidence=f"{found.evidence}. To check its gradients too, add monitor=true")
    first, last = history.snapshots[0], history.snapshots[-1]
    started_dead = max(first.dead[:-1]) == 1  # such a layer passes no gradient, however shallow the network is
    if _vanishes(first) and _vanishes(last) and not (history.diverged or started_dead):
        evidence = f"the gradient shrinks {_path(first)} before training. It still vanishes after training"
        return Diagnosis("vanishing_gradients", "", evidence)
    # A network may recover from a bad start, and then merely need more time.
    if _explodes(first) and (found.cause != "undertrained" or _explodes(last)):
        return Diagnosis("exploding_gradients", "", f"the gradient grows {_path(first)} before training")
    return found


def _vanishes(snapshot: Snapshot) -> bool:
    return snapshot.gradient[0] < VANISHING * snapshot.gradient[-1]


def _explodes(snapshot: Snapshot) -> bool:
    return snapshot.gradient[0] > EXPLODING * snapshot.gradient[-1]


def _path(snapshot: Snapshot) -> str:
    return f"from {snapshot.gradient[-1]:.2g} at the output to {snapshot.gradient[0]:.2g} at the first layer"
