"""Weight initialisation schemes. A layer is one matrix: a row for each input, then a last row of biases."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from mlpcore.arrays import Array
from mlpcore.spec import Spec


def starting_layers(spec: Spec, sizes: Sequence[int], seed: int, rng: np.random.Generator) -> list[Array]:
    """Draw the initial weights of a network.

    Args:
        spec: gives the scheme (`init`), its scale and the dtype.
        sizes: the number of inputs, then the width of each layer.
        seed: seeds init=minstd, which has its own generator.
        rng: the generator of every other scheme.

    Returns:
        An (inputs + 1, nodes) matrix for each layer.
    """
    if spec.init == "minstd":
        stream = _minstd_stream(seed)
        layers = (_minstd_layer(stream, n_in, n_out) for n_in, n_out in pairwise(sizes))
    else:
        layers = (_layer(spec.init, spec.init_scale, n_in, n_out, rng) for n_in, n_out in pairwise(sizes))
    return [layer.astype(spec.dtype, order="C") for layer in layers]


def _layer(scheme: str, scale: float, n_in: int, n_out: int, rng: np.random.Generator) -> Array:
    shape = (n_in + 1, n_out)
    match scheme:
        case "uniform":
            return scale * rng.uniform(-1, 1, shape)
        case "positive":
            return scale * rng.random(shape)
        case "alternating":
            return _alternate_signs(scale * rng.random(shape))
        case "normal":
            return rng.normal(0, scale, shape)
        case "constant":
            return np.full(shape, scale)
        case "glorot":
            layer = np.sqrt(6 / (n_in + n_out)) * rng.uniform(-1, 1, shape)
        case _:
            layer = rng.normal(0, np.sqrt({"he": 2, "lecun": 1}[scheme] / n_in), shape)
    layer[-1] = 0
    return np.asarray(layer)


def _alternate_signs(layer: Array) -> Array:
    layer[1:-1:2] *= -1  # every second incoming weight
    layer[-1, 1::2] *= -1  # every second node's bias
    return layer


def _minstd_stream(seed: int) -> Iterator[float]:
    """Yield Park and Miller's "minimal standard" numbers, as macOS's `rand()` does. Seed 0 is its default sequence."""
    modulus = 2**31 - 1
    state = seed % (modulus - 1) + 1
    while True:
        state = 16807 * state % modulus
        yield state / modulus


def _minstd_layer(stream: Iterator[float], n_in: int, n_out: int) -> Array:
    """Draw as the program that `experiments.reproduce` replays does: node by node, the weights and then the bias."""
    layer = np.fromiter(stream, np.float64, (n_in + 1) * n_out).reshape(n_out, n_in + 1).T
    layer[:-1] *= 0.7
    return _alternate_signs(layer)
