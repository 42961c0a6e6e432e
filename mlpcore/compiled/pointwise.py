"""The work on each node: activations and losses."""

import math

from mlpcore.compiled.layout import LEAKY_RELU, QUARTER, RELU, SIGMOID, SILU, SOFTMAX, TANH, Layer, Settings
from mlpcore.compiled.machine import Pointer, inner, shift
from mlpcore.compiled.simd import LANES, Vector, by_sign, exp_minus, full_like, load, store


@inner
def _tanh(z: Vector) -> Vector:
    grown = exp_minus(z + z, 1.0)
    return grown / (grown + 2.0)


@inner
def activate(layer: Layer, size: int, settings: Settings) -> None:
    """Fill in outputs and slopes. Softmax needs a whole row, so `judge` finishes it."""
    for at in range(0, size * layer.width, LANES):
        z = load(layer.sums, at, 1)
        if layer.activation == SIGMOID or layer.activation == SILU:
            out = 1.0 / exp_minus(0.0 - z, -1.0)
            slope = out * (1.0 - out)
            if layer.activation == SILU:
                out, slope = z * out, out + z * slope
        elif layer.activation == TANH:
            out = _tanh(z)
            squashed = _tanh(out) if settings.tanh_twice else out
            slope = 1.0 - squashed * squashed
        elif layer.activation == RELU:
            out, slope = by_sign(z, z, 0.0), by_sign(z, 1.0, 0.0)
        elif layer.activation == LEAKY_RELU:
            slope = by_sign(z, 1.0, settings.leak)
            out = z * slope
        else:
            slope = full_like(z, 0.25 if layer.activation == QUARTER else 1.0)
            out = z * slope
        store(layer.outputs, at, out)
        store(layer.slopes, at, slope)


@inner
def drop(layer: Layer, size: int, masks: Pointer, mask_width: int) -> None:
    for row in range(size):
        for node in range(0, layer.width, LANES):
            at, mask = row * layer.width + node, load(masks, row * mask_width + node, 1)
            store(layer.outputs, at, load(layer.outputs, at, 1) * mask)
            store(layer.slopes, at, load(layer.slopes, at, 1) * mask)


@inner
def judge(layer: Layer, row: int, label: float, settings: Settings) -> tuple[float, bool]:
    """One example's loss, and whether it was classed correctly. Fills in its deltas."""
    at, n = row * layer.width, layer.n_out
    sums, outputs, deltas = shift(layer.sums, at), shift(layer.outputs, at), shift(layer.deltas, at)
    normaliser = _softmax(sums, outputs, n) if layer.activation == SOFTMAX else 0.0
    hot, wanted = (0, label) if settings.scalar_target else (int(label), 1.0)
    weight, squares, guess, highest = settings.squared_weight, 0.0, 0, outputs[0]
    for node in range(n):
        error = outputs[node] - wanted * (node == hot)
        deltas[node] = error if weight == 0 else 2 * weight * error * layer.slopes[at + node]
        squares += error * error
        higher = outputs[node] > highest
        guess += (node - guess) * higher  # arithmetic, because a branch here cannot be predicted
        highest = outputs[node] if higher else highest
    if settings.scalar_target:
        nearest = (label == 0 or highest >= label - 0.5) and (label == settings.n_classes - 1 or highest < label + 0.5)
        return weight * squares, nearest
    if weight != 0:
        if layer.activation == SOFTMAX:
            _through_softmax(outputs, deltas, n)
        return weight * squares, guess == hot
    if layer.activation == SIGMOID:
        for node in range(n):
            z = float(sums[node])
            normaliser += (z + abs(z)) / 2 + math.log1p(math.exp(-abs(z)))
    return normaliser - sums[hot], guess == hot


@inner
def weigh(layer: Layer, row: int, weight: float) -> float:
    """Multiply one example's deltas by `weight`, and return it."""
    for at in range(row * layer.width, (row + 1) * layer.width, LANES):
        store(layer.deltas, at, load(layer.deltas, at, 1) * weight)
    return weight


@inner
def _softmax(sums: Pointer, outputs: Pointer, n: int) -> float:
    """Returns log Σ exp(sums)."""
    peak, mass = sums[0], 0.0
    for node in range(n):
        peak = sums[node] if sums[node] > peak else peak
    for node in range(0, n, LANES):
        store(outputs, node, exp_minus(load(sums, node, 1) - peak, 0.0))
    for node in range(n):
        mass += outputs[node]
    for node in range(0, n, LANES):
        store(outputs, node, load(outputs, node, 1) / mass)
    return float(peak + math.log(mass))


@inner
def _through_softmax(outputs: Pointer, deltas: Pointer, n: int) -> None:
    common = 0.0
    for node in range(n):
        common += deltas[node] * outputs[node]
    for node in range(n):
        deltas[node] = outputs[node] * (deltas[node] - common)
