"""The kernel's optimizer steps: the update rules of `mlpcore.optimizers`."""

import math

from mlpcore.compiled.inlining import inner
from mlpcore.compiled.layout import ADAM, MOMENTUM, Extras, Layer, Settings, State
from mlpcore.compiled.machine import LANES, Pointer, address, shift
from mlpcore.compiled.simd import full_like, load, sqrt, store, total
from mlpcore.optimizers import BETA1, BETA2, EPSILON


@inner
def state_after(weights: Pointer, plane: int) -> State:
    """Return the optimizer state, which is stored in the three planes that follow the weights."""
    return State(shift(weights, plane), shift(weights, 2 * plane), shift(weights, 3 * plane))


@inner
def step(weights: Pointer, state: State, n_in: int, width: int, rate: float, updates: int, settings: Settings) -> None:
    """Apply the stored gradient and clear it, in one pass over memory."""
    n_weights, decay, root = n_in * width, 1 - rate * settings.weight_decay, 1.0
    if settings.optimizer == ADAM:  # fold both bias corrections into constants, outside the loop
        root = math.sqrt(1 - math.pow(BETA2, float(updates)))
        rate *= root / (1 - math.pow(BETA1, float(updates)))
    for at in range(0, n_weights + width, LANES):
        move = load(state.gradient, at)
        store(state.gradient, at, full_like(move, 0.0))
        if settings.optimizer == MOMENTUM:
            move = settings.momentum * load(state.mean, at) + move
            store(state.mean, at, move)
        elif settings.optimizer == ADAM:
            mean = BETA1 * load(state.mean, at) + (1 - BETA1) * move
            square = BETA2 * load(state.square, at) + (1 - BETA2) * move * move
            store(state.mean, at, mean)
            store(state.square, at, square)
            move = mean / (sqrt(square) + EPSILON * root)
        store(weights, at, load(weights, at) * (decay if at < n_weights else 1.0) - rate * move)


@inner
def step_with_gains(layer: Layer, extras: Extras, rate: float, updates: int, settings: Settings) -> None:
    """Do `OptimizerWithGains.step`: update the gains and the unscaled weights, then store their product."""
    own, gains, n_gains = address(extras.own_weights), address(extras.gains), extras.gains.shape[1]
    gains_state, gradient, width = state_after(gains, n_gains), layer.state.gradient, layer.width
    for source in range(layer.n_in):
        products = full_like(load(own, 0), 0.0)
        for at in range(source * width, (source + 1) * width, LANES):
            products = products + load(own, at) * load(gradient, at)
            store(gradient, at, load(gradient, at) * gains[source])
        gains_state.gradient[source] = total(products)
    step(own, layer.state, layer.n_in, width, rate, updates, settings)
    step(gains, gains_state, 0, n_gains, rate * settings.gain_rate, updates, settings)
    for source in range(layer.n_in + 1):  # the biases' gain has no gradient, and stays at 1
        for at in range(source * width, (source + 1) * width, LANES):
            store(layer.weights, at, load(own, at) * gains[source])
