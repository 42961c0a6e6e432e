"""The kernel's element-wise steps: activations, dropout and losses."""

import math

from mlpcore.compiled.inlining import inner
from mlpcore.compiled.layout import LEAKY_RELU, QUARTER, RELU, SIGMOID, SILU, SOFTMAX, TANH, Layer, Settings
from mlpcore.compiled.machine import LANES, Pointer, shift
from mlpcore.compiled.simd import Vector, count_like, exp_minus, full_like, highest, if_above, load, store, total


@inner
def _tanh(z: Vector) -> Vector:
    exps = exp_minus(z + z, 1.0)
    return exps / (exps + 2.0)


@inner
def activate(layer: Layer, size: int, settings: Settings) -> None:
    """Fill in a layer's outputs and slopes (derivatives). Softmax needs a complete row, so `judge` computes it."""
    for at in range(0, size * layer.width, LANES):
        z = load(layer.sums, at)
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
            out, slope = if_above(z, 0.0, z, 0.0), if_above(z, 0.0, 1.0, 0.0)
        elif layer.activation == LEAKY_RELU:
            slope = if_above(z, 0.0, 1.0, settings.leak)
            out = z * slope
        else:
            slope = full_like(z, 0.25 if layer.activation == QUARTER else 1.0)
            out = z * slope
        store(layer.outputs, at, out)
        store(layer.slopes, at, slope)


@inner
def drop(layer: Layer, size: int, masks: Pointer, mask_width: int) -> None:
    """Apply dropout masks to a layer's outputs and slopes."""
    for row in range(size):
        for node in range(0, layer.width, LANES):
            at, mask = row * layer.width + node, load(masks, row * mask_width + node)
            store(layer.outputs, at, load(layer.outputs, at) * mask)
            store(layer.slopes, at, load(layer.slopes, at) * mask)


@inner
def judge(layer: Layer, row: int, label: float, settings: Settings) -> tuple[float, bool]:
    """Return one example's loss and whether it was classified correctly, and fill in its output deltas."""
    at, n = row * layer.width, layer.n_out
    sums, outputs, deltas = shift(layer.sums, at), shift(layer.outputs, at), shift(layer.deltas, at)
    normaliser = _softmax(sums, outputs, n) if layer.activation == SOFTMAX else 0.0
    # The target is `wanted` at node `hot` and 0 elsewhere. Lanes past node n - 1 are padding, and are masked out.
    hot, wanted = (0, label) if settings.scalar_target else (int(label), 1.0)
    weight, hot_output = settings.squared_weight, outputs[hot]
    squares = rivals = zeros = full_like(load(outputs, 0), 0.0)
    for node in range(0, n, LANES):
        out, nodes = load(outputs, node), count_like(zeros, node)
        target = if_above(nodes, hot, 0.0, if_above(nodes, hot - 1, wanted, 0.0))
        error = if_above(nodes, n - 1, 0.0, out - target)
        store(deltas, node, error if weight == 0 else 2 * weight * error * load(layer.slopes, at + node))
        squares = squares + error * error
        # Count the outputs that beat the true class's. As with argmax, the first of equal outputs wins.
        higher, as_high = if_above(out, hot_output, 1.0, 0.0), if_above(full_like(out, hot_output), out, 0.0, 1.0)
        rivals = rivals + if_above(nodes, n - 1, 0.0, if_above(nodes, hot - 1, higher, as_high))
    right = total(rivals) == 0
    if settings.scalar_target:
        right = (label == 0 or hot_output >= label - 0.5) and (
            label == settings.n_classes - 1 or hot_output < label + 0.5
        )
    if weight != 0:
        if layer.activation == SOFTMAX:
            _through_softmax(outputs, deltas, n)
        return weight * total(squares), right
    if layer.activation == SIGMOID:
        for node in range(n):
            z = float(sums[node])
            normaliser += (z + abs(z)) / 2 + math.log1p(math.exp(-abs(z)))
    return normaliser - sums[hot], right


@inner
def weigh(layer: Layer, row: int, weight: float) -> float:
    """Multiply one example's deltas by `weight`, and return `weight`."""
    for at in range(row * layer.width, (row + 1) * layer.width, LANES):
        store(layer.deltas, at, load(layer.deltas, at) * weight)
    return weight


@inner
def _softmax(sums: Pointer, outputs: Pointer, n: int) -> float:
    """Write the softmax of `sums` to `outputs`, and return log Σ exp(sums)."""
    peaks = full_like(load(sums, 0), sums[0])
    for node in range(0, n, LANES):
        z = if_above(count_like(peaks, node), n - 1, peaks, load(sums, node))
        peaks = if_above(z, peaks, z, peaks)
    peak, masses = highest(peaks), full_like(peaks, 0.0)
    for node in range(0, n, LANES):
        exps = if_above(count_like(peaks, node), n - 1, 0.0, exp_minus(load(sums, node) - peak, 0.0))
        store(outputs, node, exps)
        masses = masses + exps
    mass = total(masses)
    for node in range(0, n, LANES):
        store(outputs, node, load(outputs, node) / mass)
    return float(peak) + math.log(mass)


@inner
def _through_softmax(outputs: Pointer, deltas: Pointer, n: int) -> None:
    """Backpropagate `deltas` through a softmax, in place."""
    products = full_like(load(outputs, 0), 0.0)
    for node in range(0, n, LANES):
        products = products + load(deltas, node) * load(outputs, node)
    for node in range(0, n, LANES):
        store(deltas, node, load(outputs, node) * (load(deltas, node) - total(products)))
